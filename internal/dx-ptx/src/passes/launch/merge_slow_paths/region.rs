//! Divides a trace into the regions that are worth a fast copy.

use std::collections::BTreeSet;

use super::sequences;
use super::trace::{Point, Step};
use crate::analysis::liveness::Live;
use crate::ir::{Function, Instruction, Op, Reg, Space};

/// The most slow paths in a region. One unusual operand has a thread repeat them all.
const MAX_SLOW_PATHS: usize = 8;
/// The most steps from one slow path to the next.
const MAX_GAP: usize = 40;
/// The most 32-bit registers that are kept only so that the original code could still run.
const MAX_HELD_WORDS: usize = 12;
/// How many steps ahead of its first branch a region may start.
const MAX_LEAD: usize = 24;
/// A branch that may diverge has one more instruction ahead of it, and one where its arms join.
const BRANCH_INSTRUCTIONS: i32 = 3;

pub struct Region<'a> {
    pub steps: &'a [Step],
    /// The registers that are live at its end.
    pub results: BTreeSet<Reg>,
    /// Those that the fast copy may get wrong.
    pub speculated: Speculated,
}

/// The registers whose values in the fast copy may differ from those in the original code.
#[derive(Clone, Default)]
pub struct Speculated(BTreeSet<Reg>);

impl Speculated {
    pub fn contains(&self, reg: Reg) -> bool {
        self.0.contains(&reg)
    }

    /// Whether the step would load from an address that may be wrong.
    fn reaches_address_in(&self, step: &Step) -> bool {
        let is_load = |it: &&Instruction| matches!(it.op, Op::Load(_));
        step.code.iter().filter(is_load).flat_map(Instruction::reads).any(|reg| self.contains(reg))
    }

    fn follow(&mut self, step: &Step) {
        if let Some(branch) = &step.branch {
            self.0.extend(&branch.written);
            return;
        }
        for instruction in &step.code {
            // Another thread may write between the two loads.
            let may_change = instruction.op.access().is_some_and(|access| {
                !access.read_only && !matches!(access.space, Space::Param | Space::Const)
            });
            if may_change
                || sequences::exists_for(instruction)
                || instruction.reads().any(|reg| self.contains(reg))
            {
                self.0.extend(&instruction.outputs);
            } else {
                self.0.retain(|reg| !instruction.outputs.contains(reg));
            }
        }
    }
}

pub fn choose<'a>(function: &Function, live: &Live, mut trace: &'a [Step]) -> Vec<Region<'a>> {
    let chooser = Chooser { function, live };
    let mut regions = Vec::new();
    while let Some(first) = trace.iter().position(Step::has_slow_path) {
        let start = chooser.start(&trace[..=first]);
        let region = chooser.longest(&trace[start..]).filter(|it| is_worthwhile(it.steps));
        trace = &trace[region.as_ref().map_or(first + 1, |it| start + it.steps.len())..];
        regions.extend(region);
    }
    regions
}

/// The region's own branch costs as much as one of those that it replaces.
fn is_worthwhile(steps: &[Step]) -> bool {
    let branches = steps.iter().filter(|step| step.branch.is_some()).count() as i32;
    let code = steps.iter().flat_map(|step| &step.code);
    branches * BRANCH_INSTRUCTIONS + sequences::savings(code) > BRANCH_INSTRUCTIONS
}

struct Chooser<'a> {
    function: &'a Function,
    live: &'a Live,
}

impl Chooser<'_> {
    fn live_at(&self, point: Point) -> BTreeSet<Reg> {
        self.live.at(self.function, point.block, point.position)
    }

    fn words<'r>(&self, registers: impl IntoIterator<Item = &'r Reg>) -> usize {
        registers.into_iter().map(|&reg| self.function.registers[reg].bits() as usize / 32).sum()
    }

    /// Where a region should start whose first slow path is in the last of these steps. A cold arm
    /// reads values that come from fewer, so it takes less room to keep those.
    fn start(&self, steps: &[Step]) -> usize {
        let last = steps.len() - 1;
        if steps[last].branch.is_none() {
            return last;
        }
        let only_computes =
            |&index: &usize| steps[index].code.iter().all(|it| it.op.access().is_none());
        let earlier = (0..last).rev().take(MAX_LEAD).take_while(only_computes);
        let candidates = [last].into_iter().chain(earlier);
        candidates
            .min_by_key(|&index| self.words(&self.live_at(steps[index].start)))
            .unwrap_or(last)
    }

    /// The longest region that starts with the first of these steps, and ends with a slow path.
    fn longest<'a>(&self, steps: &'a [Step]) -> Option<Region<'a>> {
        let inputs = self.live_at(steps[0].start);
        let (mut speculated, mut written) = (Speculated::default(), BTreeSet::new());
        let (mut region, mut slow_paths, mut gap) = (None, 0, 0);
        for (index, step) in steps.iter().enumerate() {
            if gap > MAX_GAP || slow_paths == MAX_SLOW_PATHS || speculated.reaches_address_in(step)
            {
                break;
            }
            speculated.follow(step);
            written.extend(step.code.iter().flat_map(|it| it.outputs.iter().copied()));
            if !step.has_slow_path() {
                gap += 1;
                continue;
            }
            (slow_paths, gap) = (slow_paths + 1, 0);
            let results = self.live_at(step.end);
            let held = inputs.iter().filter(|reg| written.contains(reg) || !results.contains(reg));
            if self.words(held) > MAX_HELD_WORDS {
                break;
            }
            let speculated = speculated.clone();
            region = Some(Region { steps: &steps[..=index], results, speculated });
        }
        region
    }
}
