//! What stands in for the plan of a kernel in a build that has no backend for PTX.

use super::{Code, GuardSet, Specialisation};
use crate::driver::ParameterBuffer;
use crate::types::shape::Shape;

/// The CPU backend runs the host's build, which has no guards.
#[derive(Default)]
pub struct LazyPlan {}

impl LazyPlan {
    pub fn evaluate(
        &self,
        _: &Code,
        _: Specialisation,
        _: &Shape,
        _: ParameterBuffer<'_>,
    ) -> GuardSet {
        0
    }
}
