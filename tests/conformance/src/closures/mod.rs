//! `dx_fn!` and dx-kernels' `queue.iter(...)`.
//!
//! A chain gets its kernels where the GPU build sees it, which is not inside `#[dx_host]`. So each
//! stands in a public function, which the file's `check` module calls.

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

/// A queue whose chains take the shapes of any device.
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

    pub fn each_shape(queue: &Queue, mut check: impl FnMut(On<'_>) -> Check) -> Check {
        plans(queue, |plan| check(On { queue, plan }))
    }

    /// [`ranges`], and the edges of the tiles that only chains have.
    pub fn edges() -> impl Iterator<Item = core::ops::Range<usize>> {
        ranges().chain([0..513, 0..8191, 0..8192, 4..8197])
    }
}
