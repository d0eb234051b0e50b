//! The ranges of the registers that loops carry from one iteration to the next.
//!
//! Such a register holds either the value that entered the loop, or one that came round a back
//! edge. The branches on the way often bound the latter, as a bounds check does an index that the
//! data advance.

use std::collections::HashMap;

use super::bounds::Bounds;
use super::program::{Builder, MAX_CANDIDATE_STEPS};
use super::step::{Step, StepId};
use crate::analysis::values::{Carried, Condition, Expressions, Incoming, Node, Value};

/// How many selects deep an incoming value is split into its arms.
const MAX_DEPTH: usize = 3;

/// The step that bounds each value that has a useful range.
pub type CarriedRanges = HashMap<Value, StepId>;

pub fn ranges(expressions: &Expressions, all: &[Carried], builder: &mut Builder) -> CarriedRanges {
    let mut ranges = CarriedRanges::new();
    for carried in all {
        if builder.steps.len() > MAX_CANDIDATE_STEPS / 4 {
            break;
        }
        let range = range(expressions, &ranges, builder, carried);
        ranges.extend(range.map(|step| (carried.value, step)));
    }
    ranges
}

/// The hull of what the register may be set to. It is not yet among the `known`, so this reasoning
/// is not circular.
fn range(
    expressions: &Expressions,
    known: &CarriedRanges,
    builder: &mut Builder,
    carried: &Carried,
) -> Option<StepId> {
    let mut hull = None;
    let mut pending =
        Vec::from_iter(carried.incoming.iter().rev().map(|it| (it.clone(), MAX_DEPTH)));
    while let Some((Incoming { value, conditions }, depth)) = pending.pop() {
        // An iteration that leaves the register as it was adds nothing.
        if value == carried.value {
            continue;
        }
        let step = Bounds::new(expressions, known, builder, &conditions).of(value);
        if !builder.is_unbounded(step) {
            hull = Some(hull.map_or(step, |others| builder.add(Step::Hull(others, step))));
            continue;
        }
        let Node::Select { condition, yes, no } = expressions.node(value) else { return None };
        for (value, holds) in [(yes, true), (no, false)] {
            let conditions =
                [&conditions[..], &[Condition { predicate: condition, holds }]].concat();
            pending.push((Incoming { value, conditions }, depth.checked_sub(1)?));
        }
    }
    hull
}
