//! The gaps of a strided view, by which two views of one array can be told to be disjoint.
//!
//! The bytes of a box in an array recur with the stride of each of its axes. A [`Band`] holds one
//! such period, and the part of it in which all the box's bytes lie.

use std::ops::Range;

pub use dx_std::__private::Band;

/// Three bands tell any two boxes apart in an array of four axes. An unused one has a period of 0.
pub type Bands = [Band; 3];

/// The bands of bytes that have no gaps.
pub const DENSE: Bands = [Band { period: 0, first: 0, len: 0 }; 3];

/// The bands of a view whose first element lies at byte `start`. `axes` gives the length and the
/// stride in bytes of each axis. Leaving a band out only makes the view seem larger.
pub fn of_view(
    start: usize,
    element_bytes: usize,
    axes: impl Iterator<Item = (usize, usize)> + Clone,
) -> Bands {
    let axes = axes.filter(|&(len, stride)| len > 1 && stride != 0);
    let band = |(_, period): (usize, usize)| {
        // A step along an axis whose stride is a multiple of the period stays at its place in it.
        let inner = axes.clone().filter(|&(_, stride)| !stride.is_multiple_of(period));
        let len = element_bytes + inner.map(|(len, stride)| (len - 1) * stride).sum::<usize>();
        if len >= period {
            return None;
        }
        let first = (start % period) as u32;
        Some(Band { period: period.try_into().ok()?, first, len: len as u32 })
    };
    let mut bands = DENSE;
    for (slot, band) in bands.iter_mut().zip(axes.clone().filter_map(band)) {
        *slot = band;
    }
    bands
}

/// Whether one of `bands` leaves out all of the bytes that lie in `other_bytes` and `other_bands`.
pub fn exclude(bands: &Bands, other_bytes: &Range<usize>, other_bands: &Bands) -> bool {
    bands.iter().filter(|band| band.period != 0).any(|band| {
        let (period, first, len) = (band.period as usize, band.first as usize, band.len as usize);
        let misses = |other_first: usize, other_len: usize| {
            let distance = (other_first % period + period - first) % period;
            len <= distance && other_len <= period - distance
        };
        let mut of_same_period = other_bands.iter().filter(|other| other.period == band.period);
        misses(other_bytes.start, other_bytes.len())
            || of_same_period.any(|other| misses(other.first as usize, other.len as usize))
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::access::Access;
    use super::*;

    const SHAPE: [usize; 4] = [3, 4, 3, 5];
    const STRIDES: [usize; 4] = [4 * 60, 4 * 15, 4 * 5, 4];

    /// Every `step`th element of a box in an array of 4-byte elements, and where each one starts.
    fn view(ranges: &[Range<usize>; 4], step: usize) -> (Access, BTreeSet<usize>) {
        let mut starts = BTreeSet::from([0]);
        for (range, stride) in ranges.iter().zip(STRIDES) {
            let along = |start| range.clone().step_by(step).map(move |i| start + i * stride);
            starts = starts.into_iter().flat_map(along).collect();
        }
        let bytes = *starts.first().unwrap()..starts.last().unwrap() + 4;
        let axis =
            |(range, stride): (&Range<usize>, usize)| (range.len().div_ceil(step), stride * step);
        let bands = of_view(bytes.start, 4, ranges.iter().zip(STRIDES).map(axis));
        (Access { bytes, bands, writes: true }, starts)
    }

    #[test]
    fn views_that_share_an_element_always_overlap() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = || {
            let ranges = SHAPE.map(|len| {
                let start = rng.usize(..len);
                start..rng.usize(start + 1..=len)
            });
            view(&ranges, rng.usize(1..3))
        };
        for _ in 0..20_000 {
            let ((a, in_a), (b, in_b)) = (random(), random());
            assert!(a.overlaps(&b) || in_a.is_disjoint(&in_b), "{in_a:?} and {in_b:?}");
            assert_eq!(a.overlaps(&b), b.overlaps(&a));
        }
    }

    #[test]
    fn no_face_overlaps_the_rest_of_its_array() {
        for (axis, len) in SHAPE.into_iter().enumerate() {
            for (face, rest) in [(0..1, 1..len), (len - 1..len, 0..len - 1)] {
                let (mut a, mut b) = (SHAPE.map(|len| 0..len), SHAPE.map(|len| 0..len));
                (a[axis], b[axis]) = (face, rest);
                assert!(!view(&a, 1).0.overlaps(&view(&b, 1).0), "{a:?} and {b:?}");
            }
        }
    }
}
