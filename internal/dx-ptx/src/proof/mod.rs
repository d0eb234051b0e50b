//! Proving on the host what a launch would otherwise check in every thread.
//!
//! A launch's arguments and shape bound most of a kernel's indices. A [`Proof`] is a short program
//! of interval arithmetic that finds which bounds checks cannot fail in a launch, and which 64-bit
//! operands fit in 32 bits. [`Module::assume`] then gives the kernel for such launches.

mod plan;
mod step;

use std::mem::MaybeUninit;

use crate::ir::Module;
use crate::passes::launch::narrow;
use crate::passes::optimise::{eliminate_dead_code, eliminate_dead_stores};
use plan::{Claim, Plan};
use step::Step;

/// Enough for the index arithmetic of any usual kernel, and quick to run.
const MOST_STEPS: usize = 1024;

/// A bit for each claim of a [`Proof`] that holds.
pub type Proven = u128;

/// What can be worked out about a kernel from one of its launches.
#[derive(Default)]
pub struct Proof {
    steps: Vec<Step>,
    /// The step that gives 1 for each claim.
    claims: Vec<usize>,
}

impl Proof {
    /// `words` is the block of arguments.
    pub fn run(&self, words: &[u64], grid: [usize; 3], block: [usize; 3]) -> Proven {
        let mut ranges = [MaybeUninit::uninit(); MOST_STEPS];
        for (i, step) in self.steps.iter().enumerate() {
            // SAFETY: the earlier steps have written theirs.
            let earlier = unsafe { ranges[..i].assume_init_ref() };
            ranges[i].write(step.run(earlier, words, grid, block));
        }
        // SAFETY: every step has written its range.
        let ranges = unsafe { ranges[..self.steps.len()].assume_init_ref() };
        let holds = |&step: &usize| Proven::from(ranges[step].low == 1);
        self.claims.iter().rev().map(holds).fold(0, |proven, holds| proven << 1 | holds)
    }
}

impl Module {
    /// The proof for its one kernel.
    pub fn proof(&self) -> Proof {
        let plan = self.kernels().first().and_then(|&entry| Plan::of(&self.functions[entry]));
        plan.map(|plan| plan.proof).unwrap_or_default()
    }

    /// Fits its one kernel to the launches for which [`proof`](Self::proof) gives at least
    /// `proven`.
    pub fn assume(&mut self, proven: Proven) {
        let Some(&entry) = self.kernels().first().filter(|_| proven != 0) else { return };
        let function = &mut self.functions[entry];
        let Some(Plan { mut sites, .. }) = Plan::of(function) else { return };
        sites.retain(|site| proven >> site.number & 1 != 0);
        // Narrowing adds instructions, so each block is changed from its end.
        for site in sites.iter().rev() {
            match site.claim {
                Claim::GoesTo(target) => {
                    function.blocks[site.block].end = crate::ir::End::Jump(target)
                }
                Claim::Narrow(place) => narrow::run(function, site.block, place),
            }
        }
        function.simplify_cfg();
        eliminate_dead_stores::run(function);
        eliminate_dead_code::run(function);
        *self = self.extract(&self.symbols(), [entry]);
    }
}
