//! The verifier, which checks the invariants that the passes and the printers rely on.
//!
//! **Symbols**
//! - No two variables or functions of a module have one name.
//! - Every name that an instruction or an initial value uses is declared.
//! - An initial value fits its variable, and holds each of its addresses.
//!
//! **Functions**
//! - The result and the parameters are variables of the function, in `.param` space.
//! - A register has a width, and no other type.
//! - A dx kernel is an entry with a body.
//!
//! **Terminators**
//! - Every target is a block of the function.
//! - A branch tests a predicate. A switch tests a 32-bit register, and has a target.
//!
//! **Instructions** (see [`operands`])
//! - The operation exists for its type, and has the right numbers of outputs and inputs.
//! - Every register and variable is one of the function's.
//! - A register is as wide as its operand's type. For `ld`, `st` and `cvt` it may be wider.
//! - A literal suits its operand's type. Only `mov`, `cvt`, `cvta` and addresses name a special
//!   register or a variable. Foreign modules are exempt, since only the OpenCL lowering reads them.
//! - An access that names a variable is in that variable's space.
//! - A call's target is a device function or a register. Its result and arguments are `.param`
//!   variables, with the sizes of the callee's.
//!
//! **Stages**: see [`Stage`].
//!
//! The IR is not in SSA form, and a register need not be written before it is read: LLVM leaves
//! undefined values so.

mod operands;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fmt;

use crate::analysis::calls::is_indirect;
use crate::demangle;
use crate::ir::{
    End, Function, Instruction, Marker, Module, Op, Operand, Reg, Space, Symbols, Type, VarId,
    Variable,
};
use crate::syntax::mnemonic;

/// How far a module has been lowered. Each stage has the invariants of the earlier ones too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Any marker may occur.
    Parsed,
    /// No `dx.shared` or `dx.launch_shared` is left.
    SharedAllocated,
    /// No marker or indirect call is left, and only entries have barriers and warp collectives. A
    /// kernel's only parameter is the parameter buffer.
    Lowered,
}

/// A broken invariant. It prints as the end of a sentence, such as "in `f`: ...".
#[derive(Debug)]
pub struct Violation {
    /// The function or variable.
    symbol: String,
    /// The instruction or terminator, with its source location if that is known.
    position: Option<String>,
    problem: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in `{}`", self.symbol)?;
        if let Some(position) = &self.position {
            write!(f, ", at {position}")?;
        }
        write!(f, ": {}", self.problem)
    }
}

/// The error says what is wrong, and the caller adds where.
type Check<T = ()> = Result<T, String>;

/// Returns the first violation. It takes time that is linear in the module's size.
pub fn verify(module: &Module, stage: Stage) -> Result<(), Violation> {
    let in_symbol =
        |name: &str, problem| Violation { symbol: demangle(name), position: None, problem };
    let mut names = HashSet::new();
    let variable_names = module.variables.iter().map(|variable| &variable.name);
    for name in variable_names.chain(module.functions.iter().map(|function| &function.name)) {
        if !names.insert(name) {
            return Err(in_symbol(name, "two symbols have this name".to_owned()));
        }
    }
    let symbols = &module.symbols();
    for variable in &module.variables {
        initial_value(variable, symbols).map_err(|problem| in_symbol(&variable.name, problem))?;
    }
    // All signatures come first, because the check of a call reads its callee's.
    let verifiers =
        || module.functions.iter().map(|function| Verifier { module, symbols, function, stage });
    for verifier in verifiers() {
        verifier.declarations().map_err(|problem| in_symbol(&verifier.function.name, problem))?;
    }
    verifiers().try_for_each(|verifier| verifier.blocks())
}

fn initial_value(variable: &Variable, symbols: &Symbols) -> Check {
    let len = variable.bytes.len() as u64;
    if len > variable.size {
        return Err("its initial value is larger than it is".to_owned());
    }
    for address in &variable.addresses {
        if symbols.get(&address.of).is_none() {
            return Err(format!("`{}` is not declared", address.of));
        }
        if address.at + 8 > len {
            return Err(format!("the address of `{}` lies outside its initial value", address.of));
        }
    }
    Ok(())
}

/// Checks one function.
struct Verifier<'a> {
    module: &'a Module,
    symbols: &'a Symbols,
    function: &'a Function,
    stage: Stage,
}

impl Verifier<'_> {
    fn declarations(&self) -> Check {
        let function = self.function;
        for var in function.signature() {
            self.param(var)?;
        }
        if let Some(ty) = function.registers.iter().find(|ty| ty.untyped() != **ty) {
            return Err(format!("a register has the type `.{ty}`, and not just a width"));
        }
        if function.kernel.is_some() {
            if !function.is_entry || function.blocks.is_empty() {
                return Err("a kernel must be an entry with a body".to_owned());
            }
            if self.stage == Stage::Lowered && function.params.len() != 1 {
                return Err("a kernel's only parameter must be the parameter buffer".to_owned());
            }
        }
        Ok(())
    }

    fn blocks(&self) -> Result<(), Violation> {
        let at = |position, problem| Violation {
            symbol: demangle(&self.function.name),
            position: Some(position),
            problem,
        };
        for (id, block) in self.function.blocks.iter_enumerated() {
            for (index, instruction) in block.instructions() {
                if let Err(problem) = self.instruction(instruction) {
                    let mut position =
                        format!("`{}`, instruction {index} of `$B{id}`", mnemonic(instruction));
                    if let Some(location) = self.module.source_location(instruction.loc) {
                        position += &format!(" ({location})");
                    }
                    return Err(at(position, problem));
                }
            }
            self.terminator(&block.end)
                .map_err(|problem| at(format!("the end of `$B{id}`"), problem))?;
        }
        Ok(())
    }

    fn terminator(&self, end: &End) -> Check {
        let past_last = self.function.blocks.next_key();
        if let Some(target) = end.targets().iter().find(|&&target| target >= past_last) {
            return Err(format!("there is no block `$B{target}`"));
        }
        match end {
            End::Branch(on, _) if self.register(*on)? != Type::Pred => {
                Err("a branch must test a predicate".to_owned())
            }
            End::Switch(on, _) if self.register(*on)? != Type::B32 => {
                Err("a switch must test a 32-bit register".to_owned())
            }
            End::Switch(_, targets) if targets.is_empty() => {
                Err("a switch must have a target".to_owned())
            }
            _ => Ok(()),
        }
    }

    fn instruction(&self, instruction: &Instruction) -> Check {
        self.operands(instruction)?;
        let is_lowered = self.stage == Stage::Lowered;
        let problem = match &instruction.op {
            Op::Marker(Marker::Shared | Marker::DynamicShared)
                if self.stage >= Stage::SharedAllocated =>
            {
                "this marker should have been resolved"
            }
            Op::Marker(_) if is_lowered => "this marker should have been resolved",
            Op::Call { .. } if is_lowered && is_indirect(instruction) => {
                "this indirect call should have been inlined"
            }
            Op::Call { .. } => return self.call(instruction),
            op if is_lowered && op.is_collective() && !self.function.is_entry => {
                "this barrier or warp collective should have been inlined into the entry"
            }
            _ => return Ok(()),
        };
        Err(problem.to_owned())
    }

    fn call(&self, instruction: &Instruction) -> Check {
        let Some(call) = instruction.call() else { return Ok(()) };
        let Operand::Symbol(name) = call.target else { return Ok(()) };
        let callee = self.symbols.function(name).map(|id| &self.module.functions[id]);
        let Some(callee) = callee.filter(|callee| !callee.is_entry) else {
            return Err(format!("`{}` is not a device function", demangle(name)));
        };
        let fits = |&given: &VarId, &declared: &VarId| {
            // An array with no size takes the variable arguments of a C function.
            let size = callee.variables[declared].size;
            size == 0 || size == self.function.variables[given].size
        };
        let all_fit = |given: &[VarId], declared: &[VarId]| {
            given.len() == declared.len() && given.iter().zip(declared).all(|(a, b)| fits(a, b))
        };
        if !all_fit(call.result.as_slice(), callee.result.as_slice()) {
            return Err(format!("the result does not match that of `{}`", demangle(name)));
        }
        if !all_fit(&call.args, &callee.params) {
            return Err(format!("the arguments do not match those of `{}`", demangle(name)));
        }
        Ok(())
    }

    fn register(&self, reg: Reg) -> Check<Type> {
        let ty = self.function.registers.get(reg);
        ty.copied().ok_or_else(|| format!("there is no register {reg}"))
    }

    fn variable(&self, var: VarId) -> Check<&Variable> {
        self.function.variables.get(var).ok_or_else(|| format!("there is no variable {var}"))
    }

    fn param(&self, var: VarId) -> Check {
        match self.variable(var)?.space {
            Space::Param => Ok(()),
            space => Err(format!("a parameter is in `.{space}` space")),
        }
    }
}
