//! Writes the straight copy of a region.

use std::collections::{BTreeMap, BTreeSet};

use super::region::Region;
use super::sequences::{self, Writer};
use crate::ir::{Function, Instruction, Operand, Reg};

pub struct FastCopy {
    pub code: Vec<Instruction>,
    /// Whether every operand was a usual one.
    pub is_valid: Reg,
    /// The moves to the original registers that are right only in that case.
    pub speculated_results: Vec<Instruction>,
    /// Those that are right in any case. They follow both copies, so that a value such as a loop's
    /// counter does not seem to depend on a divergent branch.
    pub certain_results: Vec<Instruction>,
}

impl FastCopy {
    pub fn of(function: &mut Function, region: &Region<'_>) -> Self {
        // Each result gets a register of its own. A divisor is then known to be that very value.
        let mut renamed: BTreeMap<Reg, Reg> = BTreeMap::new();
        let mut steps = Vec::new();
        for step in region.steps {
            let current = |on| *renamed.get(&on).unwrap_or(&on);
            let test = step.branch.as_ref().map(|branch| (current(branch.on), branch.usually));
            let mut code = step.code.clone();
            code.iter_mut().for_each(|instruction| rename(function, instruction, &mut renamed));
            steps.push((test, code));
        }
        let all_code = steps.iter().flat_map(|(_, code)| code);
        let divisors = BTreeSet::from_iter(all_code.filter_map(sequences::divisor));

        let mut writer = Writer::new(function);
        for (test, code) in steps {
            if let Some((on, usually)) = test {
                writer.require(on, usually);
            }
            for instruction in code {
                let is_divisor = instruction.outputs.iter().any(|reg| divisors.contains(reg));
                writer.add(instruction, is_divisor);
            }
        }
        let Writer { function, code, is_valid } = writer;
        renamed.retain(|old, _| region.results.contains(old));
        let moves = renamed
            .into_iter()
            .map(|(old, new)| Instruction::mov(function.registers[old], old, new));
        let (speculated_results, certain_results) =
            moves.partition(|it| region.speculated.contains(it.outputs[0]));
        Self { code, is_valid, speculated_results, certain_results }
    }
}

/// Makes the instruction read the latest new registers, and write ones that are newer still.
fn rename(
    function: &mut Function,
    instruction: &mut Instruction,
    renamed: &mut BTreeMap<Reg, Reg>,
) {
    for input in &mut instruction.inputs {
        if let Operand::Reg(reg) = input {
            *reg = *renamed.get(reg).unwrap_or(reg);
        }
    }
    for output in &mut instruction.outputs {
        let new = function.add_register(function.registers[*output]);
        renamed.insert(std::mem::replace(output, new), new);
    }
}
