//! The instructions that write each register, and those that read it.

use std::collections::BTreeSet;

use crate::ir::{Function, Instruction, Op, Operand, Reg, TiVec, Type, ti_vec};

/// For each register, the instructions that read it.
pub fn readers(function: &Function) -> TiVec<Reg, Vec<&Instruction>> {
    let mut readers = ti_vec![Vec::new(); function.registers.len()];
    for instruction in function.instructions() {
        for reg in instruction.reads() {
            readers[reg].push(instruction);
        }
    }
    readers
}

/// Whether the instruction is a move or a conversion between integers, which keep the low bits.
pub fn keeps_low_bits(instruction: &Instruction) -> bool {
    match instruction.op {
        Op::Mov(_) => true,
        Op::Convert { to, from, .. } => !to.is_float() && !from.is_float(),
        _ => false,
    }
}

/// For each register, the instructions that write it.
pub struct Definitions<'a>(TiVec<Reg, Vec<&'a Instruction>>);

impl<'a> Definitions<'a> {
    pub fn of(function: &'a Function) -> Self {
        let mut all = ti_vec![Vec::new(); function.registers.len()];
        for instruction in function.instructions() {
            for &reg in &instruction.outputs {
                all[reg].push(instruction);
            }
        }
        Self(all)
    }

    pub fn all(&self, reg: Reg) -> &[&'a Instruction] {
        &self.0[reg]
    }

    /// The definition of the operand, if it is a register that has exactly one.
    pub fn only(&self, operand: &Operand) -> Option<&'a Instruction> {
        if let [only] = self.all(operand.reg()?) { Some(only) } else { None }
    }

    /// Follows `operand` back through the first inputs of the definitions that `through` accepts.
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

/// The registers that merge floats at a loop header or after a branch, as a phi node would.
///
/// Declared as integers, they would move between a CPU's integer and float registers each time.
pub fn merged_floats(function: &Function) -> BTreeSet<Reg> {
    let definitions = Definitions::of(function);
    let is_copy = |instruction: &Instruction| matches!(instruction.op, Op::Mov(_));
    let is_arithmetic = |instruction: &&Instruction| matches!(instruction.op, Op::Float(..));
    let gives_float = |instruction: &&Instruction| {
        if !is_copy(instruction) {
            return is_arithmetic(instruction);
        }
        let source = definitions.source(&instruction.inputs[0], is_copy).reg();
        source.is_some_and(|source| definitions.all(source).iter().any(is_arithmetic))
    };
    let merges_floats = |&reg: &Reg| {
        matches!(function.registers[reg], Type::B32 | Type::B64)
            && definitions.all(reg).len() > 1
            && definitions.all(reg).iter().any(gives_float)
    };
    function.registers.keys().filter(merges_floats).collect()
}
