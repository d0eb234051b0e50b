//! Whether two strided arrays have a byte in common.
//!
//! A byte of one lies a sum of strides above its lowest, and a byte of the other a sum of strides
//! below its highest. So they overlap if the distance between those two ends is a sum of the
//! strides of both. That is a bounded Diophantine equation, which a depth-first search solves, as
//! in NumPy's `shares_memory`.

use crate::layout::Layout;

/// The problem is NP-hard, so the search gives up after this many steps, and answers "yes".
const MAX_STEPS: usize = 4096;

/// A stride in bytes, which a sum may hold up to `count` times.
struct Term {
    stride: usize,
    count: usize,
}

pub fn may_overlap(a: &Layout, b: &Layout) -> bool {
    if a.hull.start.max(b.hull.start) >= a.hull.end.min(b.hull.end) {
        return false;
    }
    let mut terms: Vec<Term> = Vec::new();
    for layout in [a, b] {
        terms.push(Term { stride: 1, count: layout.element_bytes - 1 });
        for axis in layout.axes().filter(|axis| axis.stride != 0) {
            let stride = axis.stride.unsigned_abs() * layout.element_bytes;
            terms.push(Term { stride, count: axis.len - 1 });
        }
    }
    terms.sort_unstable_by_key(|term| term.stride);
    terms.dedup_by(|later, kept| {
        if later.stride == kept.stride {
            kept.count += later.count;
        }
        later.stride == kept.stride
    });
    let mut steps_left = MAX_STEPS;
    may_sum_to(&terms, b.hull.end - 1 - a.hull.start, &mut steps_left)
}

/// The terms are in ascending order of stride.
fn may_sum_to(terms: &[Term], sum: usize, steps_left: &mut usize) -> bool {
    let Some((largest, smaller)) = terms.split_last() else { return sum == 0 };
    let reach: usize = smaller.iter().map(|term| term.stride * term.count).sum();
    let fewest = sum.saturating_sub(reach).div_ceil(largest.stride);
    for count in fewest..=largest.count.min(sum / largest.stride) {
        if *steps_left == 0 {
            return true;
        }
        *steps_left -= 1;
        if may_sum_to(smaller, sum - count * largest.stride, steps_left) {
            return true;
        }
    }
    false
}
