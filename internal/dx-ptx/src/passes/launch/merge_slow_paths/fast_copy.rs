//! Writes the straight copy of a region.

use std::collections::BTreeSet;

use super::region::Region;
use super::sequences::{self, Writer};
use crate::ir::{Function, Instruction, Reg, Renaming};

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
        let mut renaming = Renaming::default();
        let mut steps = Vec::new();
        for step in region.steps {
            let test =
                step.branch.as_ref().map(|branch| (renaming.current(branch.on), branch.usually));
            let mut code = step.code.clone();
            code.iter_mut().for_each(|instruction| renaming.apply(function, instruction));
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
        let moves = renaming.moves_back(function, |old| region.results.contains(&old));
        let (speculated_results, certain_results) =
            moves.into_iter().partition(|it| region.speculated.contains(it.outputs[0]));
        Self { code, is_valid, speculated_results, certain_results }
    }
}
