//! A grid-stride loop along up to three axes of a launch.

use crate::split::Stride;

/// The positions that one thread takes: each combination of the indices of three strides.
pub(super) struct Walk {
    /// The strides along x, y and z, each at the next position.
    axes: [Stride; 3],
    first_x: usize,
    first_y: usize,
    has_next: bool,
}

impl Walk {
    /// With `once`, the caller knows that there is just one position, and the loop compiles away.
    #[inline(always)]
    pub fn new(axes: [Stride; 3], once: bool) -> Self {
        let [x, y, z] = axes;
        let has_next = once || (x.next < x.end) & (y.next < y.end) & (z.next < z.end);
        Self { axes, first_x: x.next, first_y: y.next, has_next }
    }

    /// Returns the next position. `used` is a constant, and only the first `used` axes are longer
    /// than 1.
    #[inline(always)]
    pub fn take(&mut self, used: usize) -> Option<[usize; 3]> {
        if !self.has_next {
            return None;
        }
        let [x, y, z] = &mut self.axes;
        let position = [x.next, y.next, z.next];
        // The update is branch-free, so that all of it is dead code in a launch that has one
        // position for each thread.
        let mut has_ended = advance(x, self.first_x, true);
        if used >= 2 {
            has_ended = advance(y, self.first_y, has_ended);
        }
        if used >= 3 {
            has_ended = advance(z, 0, has_ended);
        }
        self.has_next = !x.single & !has_ended;
        Some(position)
    }
}

/// One digit of an odometer: steps if there is a `carry`, and tells whether it went back to
/// `first`.
#[inline(always)]
fn advance(axis: &mut Stride, first: usize, carry: bool) -> bool {
    let next = axis.next.wrapping_add(if carry { axis.step } else { 0 });
    let wraps = next >= axis.end;
    axis.next = if wraps { first } else { next };
    wraps
}
