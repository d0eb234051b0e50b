//! Where each register is written.

use crate::ir::{Function, Instruction, Operand, Reg};

pub struct Definitions<'a>(Vec<Vec<&'a Instruction>>);

impl<'a> Definitions<'a> {
    pub fn of(function: &'a Function) -> Self {
        let mut all = vec![Vec::new(); function.registers.len()];
        for instruction in function.instructions() {
            instruction.outputs.iter().for_each(|reg| all[reg.0].push(instruction));
        }
        Self(all)
    }

    pub fn all(&self, reg: Reg) -> &[&'a Instruction] {
        &self.0[reg.0]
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
