//! Everything that the range analysis believes about a kernel, for tests to compare with a run.

use std::ops::RangeInclusive;

use super::bounds::Bounds;
use super::carried;
use super::program::Builder;
use super::step::{Launch, Step, StepId};
use crate::analysis::values::{Executor, Value, Values};
use crate::ir::{Instruction, Module, TiVec};

/// The value and the range of every register operand of a kernel.
#[derive(Default)]
pub struct RangeReport {
    /// The operands that the analysis follows. There are none if it gave up on the kernel.
    pub operands: Vec<ReportedOperand>,
    steps: TiVec<StepId, Step>,
}

/// A register, as one instruction reads or writes it.
#[derive(Clone, Copy, Debug)]
pub struct ReportedOperand {
    /// The line in the instruction's `.loc`.
    pub line: u32,
    /// Its position among the instruction's operands, counting the outputs first.
    pub position: usize,
    /// Whether the report describes the register after the instruction, and not before it.
    pub is_output: bool,
    /// Its width, which is 1 for a predicate.
    pub bits: u32,
    /// Operands with one value number are equal within one iteration of the loops around them.
    pub value_number: usize,
    step: StepId,
}

impl RangeReport {
    /// Analyses the module's one kernel as it stands.
    pub fn of(module: &Module) -> Self {
        let Some(&entry) = module.kernels().first() else { return Self::default() };
        let function = &module.functions[entry];
        let Some(Values { expressions, blocks, carried }) = Values::of(function, operand_values)
        else {
            return Self::default();
        };
        let (mut builder, mut operands) = (Builder::default(), Vec::new());
        let carried = carried::ranges(&expressions, &carried, &mut builder);
        for (block, values) in function.blocks.iter().zip(&blocks) {
            let Some(values) = values else { continue };
            let mut bounds = Bounds::new(&expressions, &carried, &mut builder, &values.conditions);
            for (at, noted) in &values.notes {
                let Instruction { loc: Some(loc), outputs, .. } = &block[*at] else { continue };
                for (position, &value) in noted.iter().enumerate() {
                    let Some(value) = value else { continue };
                    operands.push(ReportedOperand {
                        line: loc.line,
                        position,
                        is_output: position < outputs.len(),
                        bits: expressions.width(value).bits(),
                        value_number: value.index(),
                        step: bounds.of(value),
                    });
                }
            }
        }
        Self { operands, steps: builder.steps }
    }

    /// The range of each of the [`operands`](Self::operands) in a launch, as signed numbers of the
    /// operand's width. A predicate is 0 or 1.
    pub fn ranges(&self, launch: &Launch<'_>) -> Vec<RangeInclusive<i64>> {
        let mut ranges = TiVec::with_capacity(self.steps.len());
        for step in &self.steps {
            ranges.push(step.run(&ranges, launch));
        }
        self.operands.iter().map(|it| ranges[it.step].low..=ranges[it.step].high).collect()
    }
}

/// The values of an instruction's outputs, and then of its inputs.
fn operand_values(
    executor: &mut Executor<'_>,
    instruction: &Instruction,
) -> Option<Vec<Option<Value>>> {
    let mut values = executor.results(instruction);
    values.extend(instruction.inputs.iter().map(|input| executor.registers[input.reg()?]));
    Some(values)
}
