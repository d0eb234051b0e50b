//! Register renaming, for a copy of some instructions that must leave the old registers alone.

use std::collections::BTreeMap;

use super::{Function, Instruction, Operand, Reg};

/// The latest new register for each old one that has been written so far.
#[derive(Clone, Default)]
pub struct Renaming(BTreeMap<Reg, Reg>);

impl Renaming {
    /// The register that holds the latest value of `old`.
    pub fn current(&self, old: Reg) -> Reg {
        self.0.get(&old).copied().unwrap_or(old)
    }

    /// Makes the instruction read the latest registers, and write ones that are newer still.
    pub fn apply(&mut self, function: &mut Function, instruction: &mut Instruction) {
        for input in &mut instruction.inputs {
            if let Operand::Reg(reg) = input {
                *reg = self.current(*reg);
            }
        }
        for output in &mut instruction.outputs {
            let new = function.add_register(function.registers[*output]);
            self.0.insert(std::mem::replace(output, new), new);
        }
    }

    /// The moves that bring the latest values back to those old registers that are `wanted`.
    pub fn moves_back(
        &self,
        function: &Function,
        wanted: impl Fn(Reg) -> bool,
    ) -> Vec<Instruction> {
        let pairs = self.0.iter().filter(|&(&old, _)| wanted(old));
        pairs.map(|(&old, &new)| Instruction::mov(function.registers[old], old, new)).collect()
    }
}
