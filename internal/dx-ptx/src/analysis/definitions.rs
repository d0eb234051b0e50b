//! Where each register is written.

use std::collections::BTreeSet;

use crate::ir::{Function, Instruction, Op, Operand, Reg, TiVec, Type, ti_vec};

pub struct Definitions<'a>(TiVec<Reg, Vec<&'a Instruction>>);

impl<'a> Definitions<'a> {
    pub fn of(function: &'a Function) -> Self {
        let mut all = ti_vec![Vec::new(); function.registers.len()];
        for instruction in function.instructions() {
            instruction.outputs.iter().for_each(|reg| all[*reg].push(instruction));
        }
        Self(all)
    }

    pub fn all(&self, reg: Reg) -> &[&'a Instruction] {
        &self.0[reg]
    }

    /// The one instruction that writes the operand, if it is a register with just one.
    pub fn only(&self, operand: &Operand) -> Option<&'a Instruction> {
        if let [only] = self.all(operand.reg()?) { Some(only) } else { None }
    }

    /// The operand behind a chain of single-input instructions that `through` accepts.
    pub fn source(
        &self,
        operand: &'a Operand,
        through: impl Fn(&Instruction) -> bool,
    ) -> &'a Operand {
        let step =
            |operand: &&'a Operand| self.only(operand).filter(|made| through(made))?.inputs.first();
        // The limit ends a cycle, which only undefined values could form.
        std::iter::successors(Some(operand), step).take(64).last().unwrap_or(operand)
    }
}

/// The registers that carry a float from one turn of a loop to the next, or out of a branch.
/// Declared as integers, they would move between a processor's two sorts of register each time.
pub fn running_floats(function: &Function) -> BTreeSet<Reg> {
    let definitions = Definitions::of(function);
    let is_copy = |made: &Instruction| matches!(made.op, Op::Mov(_));
    let computes = |made: &&Instruction| matches!(made.op, Op::Float(..));
    let is_float = |made: &&Instruction| {
        computes(made)
            || is_copy(made)
                && definitions
                    .source(&made.inputs[0], is_copy)
                    .reg()
                    .is_some_and(|from| definitions.all(from).iter().any(computes))
    };
    let all = function.registers.keys();
    all.filter(|&reg| matches!(function.registers[reg], Type::B32 | Type::B64))
        .filter(|&reg| definitions.all(reg).len() > 1 && definitions.all(reg).iter().any(is_float))
        .collect()
}
