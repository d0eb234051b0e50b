//! The passes, one to a file, in a folder for each job.
//!
//! [`pipeline`](crate::pipeline) lists them, and has their order.

pub mod foreign;
pub mod guarded_shifts;
pub mod launch;
pub mod lower;
pub mod optimise;
pub mod refuse;
pub mod remainder;
pub mod workarounds;

use crate::ir::{
    Access, Function, Instruction, Module, Name, Op, Operand, Reg, Space, Type, Variable,
};

impl Module {
    /// Gives its kernels this limit on a thread's registers, in place of any of their own.
    pub(crate) fn cap_registers(&mut self, limit: u32) {
        for function in &mut self.functions {
            let Some(kernel) = &mut function.kernel else { continue };
            kernel.registers = Some(limit);
            function.directives.retain(|(name, _)| name != ".maxnreg");
            function.directives.push((".maxnreg".to_owned(), vec![limit.into()]));
        }
    }

    /// Declares it to be for that `.target`, such as `sm_90`, in that `.version` of PTX.
    pub fn retarget(&mut self, target: &str, version: &str) {
        (self.target, self.version) = (target.to_owned(), version.to_owned());
    }
}

/// The instructions of a call to one of dx-std's helpers, whose values are all of type `ty`.
fn call_helper(
    function: &mut Function,
    helper: &Name,
    ty: Type,
    result: Option<Reg>,
    args: &[Operand],
) -> Vec<Instruction> {
    let ty = ty.untyped();
    let access = Access::plain(Space::Param, ty, 0);
    let mut param = || {
        let variable = Variable {
            scalar: Some(ty),
            ..Variable::new("", Space::Param, ty.bytes(), ty.bytes())
        };
        Operand::Var(function.add_variable(variable))
    };
    let mut code = Vec::new();
    let mut operands = vec![Operand::Symbol(helper.clone())];
    let result = result.map(|reg| Instruction::new(Op::Load(access), [reg], [param()]));
    operands.extend(result.as_ref().map(|load| load.inputs[0].clone()));
    for arg in args {
        let param = param();
        code.push(Instruction::new(Op::Store(access), [], [param.clone(), arg.clone()]));
        operands.push(param);
    }
    code.push(Instruction::new(Op::Call { returns: result.is_some() }, [], operands));
    code.extend(result);
    code
}
