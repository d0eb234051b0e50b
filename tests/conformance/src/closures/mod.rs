//! `dx_fn!` and dx-kernels' `queue.iter(...)`.
//!
//! A chain gets its kernels only if the GPU build sees it, and that build skips `#[dx_host]` items.
//! So each chain is in a public function, which the file's `check` module calls.

pub mod captures;
pub mod collecting;
pub mod faults;
pub mod inputs;
pub mod keys;
pub mod reductions;

/// What the functions with chains need.
mod prelude {
    pub use dx_kernels::prelude::*;
    pub use dx_runtime::Result;
    pub use dx_runtime::prelude::*;
    pub use dx_std::prelude::*;

    pub use super::On;
}

use dx_kernels::__private::Plan;
use dx_kernels::iter::{IntoInputs, Iter};
use prelude::*;

/// A queue whose chains run with a chosen [`Plan`], which may be that of another kind of device.
#[derive(Clone, Copy)]
pub struct On<'q> {
    pub queue: &'q Queue,
    pub plan: Plan,
}

impl<'q> On<'q> {
    pub fn iter<I: IntoInputs>(self, inputs: I) -> Iter<'q, I::__Inputs, I::__Argument> {
        self.queue.iter(inputs).__with_plan(self.plan)
    }
}

/// What the `check` modules need.
#[dx_host]
mod setup {
    use super::On;
    pub use crate::harness::*;
    pub use crate::primitives::setup::*;

    /// Runs `check` with each of [`plans`].
    pub fn on_each_plan(queue: &Queue, mut check: impl FnMut(On<'_>) -> Check) -> Check {
        plans(queue, |plan| check(On { queue, plan }))
    }

    /// [`ranges`], and the edges of the tiles that only chains have.
    pub fn edges() -> impl Iterator<Item = core::ops::Range<usize>> {
        ranges().chain([0..513, 0..8191, 0..8192, 4..8197])
    }
}
