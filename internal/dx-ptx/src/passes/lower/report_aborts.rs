//! Turns each `trap` into a call of dx-std's failure routine, because a trap would destroy the CUDA
//! context with all its buffers.

use dx_abi::{Cause, FAIL_SYMBOL};

use crate::error::{Error, Result};
use crate::ir::{Access, End, Function, Instruction, Module, Op, Operand, Space, Type, Variable};

pub fn run(module: &mut Module) -> Result<()> {
    let fail = module.symbols().function(FAIL_SYMBOL);
    let can_report = fail.is_some_and(|id| takes_four_words(&module.functions[id]));
    for function in module.functions.iter_mut() {
        for id in function.blocks.keys() {
            if function.blocks[id].end != End::Trap {
                continue;
            }
            if !can_report {
                return Err(Error::Unexpected(format!("dx-std's `{FAIL_SYMBOL}` is missing")));
            }
            let call = call_fail(function);
            function.blocks[id].body.extend(call);
            function.blocks[id].end = End::Exit;
        }
    }
    Ok(())
}

fn takes_four_words(function: &Function) -> bool {
    let sizes = function.params.iter().map(|&param| function.variables[param].size);
    !function.is_entry && function.result.is_none() && sizes.eq([8; 4])
}

/// An abort has a cause, but no location or message.
fn call_fail(function: &mut Function) -> Vec<Instruction> {
    let store = Op::Store(Access::plain(Space::Param, Type::B64, 0));
    let (mut code, mut operands) = (Vec::new(), vec![Operand::Symbol(FAIL_SYMBOL.into())]);
    for argument in [Cause::Abort as i64, 0, 0, 0] {
        let variable =
            Variable { scalar: Some(Type::B64), ..Variable::new("", Space::Param, 8, 8) };
        let param = Operand::Var(function.add_variable(variable));
        code.push(Instruction::new(store.clone(), [], [param.clone(), Operand::Int(argument)]));
        operands.push(param);
    }
    code.push(Instruction::new(Op::Call { returns: false }, [], operands));
    code
}
