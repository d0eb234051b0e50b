//! Range programs: straight-line interval arithmetic that the host runs for a launch.

use std::collections::HashMap;
use std::mem::MaybeUninit;

use super::GuardSet;
use super::step::{Launch, Relation, Step, StepId};
use crate::analysis::values::{Operation, Operator, Range, Signedness, Width};
use crate::ir::{TiSlice, TiVec};

/// Enough for the index arithmetic of any usual kernel, and quick to run.
const MAX_STEPS: usize = 1024;
/// Each block has steps of its own, so without a limit their number could be quadratic.
pub const MAX_CANDIDATE_STEPS: usize = 64 * MAX_STEPS;

/// The steps that a kernel's guards need, and no others.
#[derive(Default)]
pub struct Program {
    steps: TiVec<StepId, Step>,
    /// The step that computes each guard's predicate.
    guards: Vec<StepId>,
}

impl Program {
    pub fn guard_count(&self) -> usize {
        self.guards.len()
    }

    /// The guards that hold in every thread of the launch.
    pub fn run(&self, launch: &Launch<'_>) -> GuardSet {
        // This runs at each large launch, so it neither allocates nor clears its ranges.
        let mut ranges = [MaybeUninit::<Range>::uninit(); MAX_STEPS];
        for (i, step) in self.steps.iter().enumerate() {
            // SAFETY: each earlier step has written its range.
            let earlier = unsafe { ranges[..i].assume_init_ref() };
            ranges[i].write(step.run(TiSlice::from_ref(earlier), launch));
        }
        // SAFETY: every step has written its range.
        let ranges = unsafe { ranges[..self.steps.len()].assume_init_ref() };
        let holds = |&step: &StepId| GuardSet::from(ranges[usize::from(step)].low == 1);
        self.guards.iter().rev().map(holds).fold(0, |set, holds| set << 1 | holds)
    }
}

/// Collects steps, shares the equal ones, and folds those that are constant in every launch.
#[derive(Default)]
pub struct Builder {
    pub steps: TiVec<StepId, Step>,
    /// For each step, a range that is valid in every launch.
    widest: TiVec<StepId, Range>,
    /// For each step, whether its range is expected to be too wide to be of use in any launch.
    /// This only saves work, so a wrong guess costs no correctness.
    is_unbounded: TiVec<StepId, bool>,
    /// For each step, whether it is likely to need all 32 bits of an unsigned word.
    is_unknown_word: TiVec<StepId, bool>,
    known: HashMap<Step, StepId>,
}

impl Builder {
    /// Whether a predicate may be found to hold in some launch, and so is worth a guard.
    pub fn may_hold(&self, predicate: StepId) -> bool {
        !self.is_unbounded[predicate] && self.widest[predicate].high == 1
    }

    pub fn is_unbounded(&self, step: StepId) -> bool {
        self.is_unbounded[step]
    }

    /// Whether the step is a `u32` that the host cannot bound, such as an index from memory.
    pub fn is_unknown_word(&self, step: StepId) -> bool {
        self.is_unknown_word[step]
    }

    fn would_be_unknown_word(&self, step: Step) -> bool {
        use Operator::*;
        match step {
            Step::Extend(Signedness::Unsigned, Width::W32, word) => self.is_unbounded[word],
            Step::Refine(value, Relation::Above { .. } | Relation::NotEqual, _) => {
                self.is_unknown_word(value)
            }
            Step::Refine(value, _, limit) => {
                (self.is_unbounded[value] || self.is_unknown_word(value))
                    && self.is_unknown_word(limit)
            }
            Step::Apply(Operation { operator: Add | SaturatingSubtract, .. }, value, _) => {
                self.is_unknown_word(value)
            }
            Step::Hull(a, b) => self.is_unknown_word(a) || self.is_unknown_word(b),
            _ => false,
        }
    }

    pub fn add(&mut self, step: Step) -> StepId {
        if let Step::Not(predicate) = step
            && let Step::Not(opposite) = self.steps[predicate]
        {
            return opposite;
        }
        if let Some(&id) = self.known.get(&step) {
            return id;
        }
        // All the guards that always hold become one, which leaves more bits for the others.
        let widest = step.run_for_any_launch(&self.widest);
        if let Some(number) = widest.as_point()
            && step != Step::Constant(number)
        {
            return self.add(Step::Constant(number));
        }
        self.widest.push(widest);
        self.is_unknown_word.push(self.would_be_unknown_word(step));
        self.is_unbounded.push(self.would_be_unbounded(step));
        let id = self.steps.push_and_get_key(step);
        self.known.insert(step, id);
        id
    }

    fn would_be_unbounded(&self, mut step: Step) -> bool {
        use Operator::*;
        let unbounded = &self.is_unbounded;
        match step {
            Step::Unknown(_) => true,
            Step::Extend(..) => false,
            Step::Apply(Operation { operator: ShiftRight(_), width }, a, amount) => {
                let bits_left = match self.steps[amount] {
                    Step::Constant(amount) => i64::from(width.bits()) - amount,
                    _ => width.bits().into(),
                };
                unbounded[a] && bits_left >= Width::W32.bits().into()
            }
            // One bounded input is enough for these to bound their result on at least one side.
            Step::Apply(
                Operation {
                    operator: And | Remainder(_) | Min(_) | Max(Signedness::Signed), ..
                },
                a,
                b,
            )
            | Step::Refine(a, Relation::Below { .. }, b)
            | Step::RefineBySum { value: a, sum: b, .. } => unbounded[a] && unbounded[b],
            Step::Refine(a, ..) => unbounded[a],
            // An `i32` from memory is unbounded, and yet always fits in 32 bits.
            Step::Within { limits, values } => {
                values.iter().any(|&it| unbounded[it] && !limits.contains(self.widest[it]))
            }
            _ => step.inputs().into_iter().any(|input| unbounded[*input]),
        }
    }

    /// The program for as many of these guards as fit in [`MAX_STEPS`], from the first.
    pub fn finish(&self, guards: &[StepId]) -> Program {
        let (mut program, mut copies) = (Program::default(), HashMap::new());
        for &guard in guards {
            let before = program.steps.len();
            let copy = self.copy(guard, &mut program, &mut copies);
            if program.steps.len() > MAX_STEPS {
                program.steps.truncate(before);
                break;
            }
            program.guards.push(copy);
        }
        program
    }

    /// Appends a step to `program`, after those of its inputs that are not there yet.
    fn copy(
        &self,
        id: StepId,
        program: &mut Program,
        copies: &mut HashMap<StepId, StepId>,
    ) -> StepId {
        if let Some(&copy) = copies.get(&id) {
            return copy;
        }
        let mut step = self.steps[id];
        for input in step.inputs() {
            *input = self.copy(*input, program, copies);
        }
        let copy = program.steps.push_and_get_key(step);
        copies.insert(id, copy);
        copy
    }
}
