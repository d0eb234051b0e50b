//! The instructions that write each register, and those that read it.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::graph::Graph;
use crate::ir::{Function, Instruction, Op, Operand, Reg, TiVec, Type, ti_vec};

/// The most definitions that [`Definitions::source`] follows, which keeps its callers linear.
const MAX_SOURCE_STEPS: usize = 64;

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
pub struct Definitions<'a> {
    all: TiVec<Reg, Vec<&'a Instruction>>,
    /// The result of [`cyclic_registers`], which is computed at its first use.
    cyclic: OnceCell<BTreeSet<Reg>>,
}

impl<'a> Definitions<'a> {
    pub fn of(function: &'a Function) -> Self {
        let mut all = ti_vec![Vec::new(); function.registers.len()];
        for instruction in function.instructions() {
            for &reg in &instruction.outputs {
                all[reg].push(instruction);
            }
        }
        Self { all, cyclic: OnceCell::new() }
    }

    pub fn all(&self, reg: Reg) -> &[&'a Instruction] {
        &self.all[reg]
    }

    /// The definition of the operand, if it is a register that has exactly one.
    ///
    /// The IR is not in SSA form, so such definitions may form a cycle, as `not.pred %p, %p` does
    /// alone. A register on one starts undefined, and gets `None`. Every walk that follows `only`
    /// from an instruction to its inputs therefore ends.
    pub fn only(&self, operand: &Operand) -> Option<&'a Instruction> {
        let reg = operand.reg()?;
        let [only] = *self.all(reg) else { return None };
        let cyclic = self.cyclic.get_or_init(|| cyclic_registers(&self.all));
        if cyclic.contains(&reg) { None } else { Some(only) }
    }

    /// Follows `operand` back through the first inputs of the definitions that `through` accepts.
    pub fn source(
        &self,
        operand: &'a Operand,
        through: impl Fn(&Instruction) -> bool,
    ) -> &'a Operand {
        let step =
            |operand: &&'a Operand| self.only(operand).filter(|made| through(made))?.inputs.first();
        std::iter::successors(Some(operand), step).take(MAX_SOURCE_STEPS).last().unwrap_or(operand)
    }
}

/// The registers that depend on themselves through registers that have one definition each.
fn cyclic_registers(all: &TiVec<Reg, Vec<&Instruction>>) -> BTreeSet<Reg> {
    let inputs = all.iter().map(|definitions| match definitions[..] {
        [only] => Vec::from_iter(only.reads()),
        _ => Vec::new(),
    });
    Graph::<Reg>(inputs.collect()).cycles().into_iter().flatten().collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_register_on_a_cycle_has_no_only_definition() {
        let text = ".version 7.0 .target sm_70 .address_size 64
            .func f() { .reg .pred %own, %a, %b, %after;
            not.pred %own, %own; not.pred %a, %b; not.pred %b, %a; not.pred %after, %a; ret; }";
        let module = crate::parse(text).unwrap();
        let function = module.functions.first().unwrap();
        let definitions = Definitions::of(function);
        let has_one = function.registers.keys().map(|reg| definitions.only(&reg.into()).is_some());
        assert_eq!(Vec::from_iter(has_one), [false, false, false, true]);
    }
}
