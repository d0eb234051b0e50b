//! Where the elements of another library's array lie.

use std::fmt;
use std::ops::Range;

/// The most axes that one of dx's views has.
pub const MAX_AXES: usize = 6;

pub struct Layout {
    pub shape: Vec<usize>,
    /// In elements. It is 0 along an axis that is never stepped along.
    pub strides: Vec<isize>,
    pub element_bytes: usize,
    /// The addresses from the lowest element to the end of the highest.
    pub hull: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub len: usize,
    pub stride: isize,
}

/// The same elements in the same order, as a view of dx's can describe them.
pub struct Folded {
    pub shape: [usize; MAX_AXES],
    /// The strides' absolute values, for a view that starts at the lowest element.
    pub strides: [usize; MAX_AXES],
    /// The axes whose strides were negative.
    pub flipped: [bool; MAX_AXES],
}

impl Layout {
    /// `first` is the address of the element at index 0, and `given` has DLPack's strides. It gives
    /// `None` if an address overflows.
    pub fn new(first: usize, element_bytes: usize, shape: &[i64], given: &[i64]) -> Option<Self> {
        let shape: Vec<usize> =
            shape.iter().map(|&len| len.try_into().ok()).collect::<Option<_>>()?;
        let (mut strides, mut hull) = (vec![0; shape.len()], first..first);
        if shape.contains(&0) {
            return Some(Self { shape, strides, element_bytes, hull });
        }
        hull.end = first.checked_add(element_bytes)?;
        for axis in (0..shape.len()).filter(|&axis| shape[axis] > 1) {
            // CuPy divides a negative stride in bytes as if it were unsigned, which this undoes.
            let bytes = (given[axis] as isize).wrapping_mul(element_bytes as isize);
            strides[axis] = bytes / element_bytes as isize;
            let reach = bytes.unsigned_abs().checked_mul(shape[axis] - 1)?;
            if bytes < 0 {
                hull.start = hull.start.checked_sub(reach)?;
            } else {
                hull.end = hull.end.checked_add(reach)?;
            }
        }
        Some(Self { shape, strides, element_bytes, hull })
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn is_empty(&self) -> bool {
        self.hull.is_empty()
    }

    /// The axes that have more than one element, from the outermost.
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = Axis> {
        let axes = self.shape.iter().zip(&self.strides).map(|(&len, &stride)| Axis { len, stride });
        axes.filter(|axis| axis.len > 1)
    }

    pub fn has_negative_strides(&self) -> bool {
        self.strides.iter().any(|&stride| stride < 0)
    }

    /// Whether the elements are dense and in row-major order.
    pub fn is_contiguous(&self) -> bool {
        let mut inner_len = 1;
        for axis in self.axes().rev() {
            if axis.stride != inner_len as isize {
                return false;
            }
            inner_len *= axis.len;
        }
        true
    }

    /// Whether two indices may lead to one element. No slice or transpose of a dense array does.
    pub fn may_repeat_elements(&self) -> bool {
        if self.is_empty() || self.is_contiguous() {
            return false;
        }
        let mut axes = Vec::from_iter(self.axes());
        axes.sort_unstable_by_key(|axis| axis.stride.unsigned_abs());
        let mut reach = 0;
        for axis in axes {
            if axis.stride.unsigned_abs() <= reach {
                return true;
            }
            reach += axis.stride.unsigned_abs() * (axis.len - 1);
        }
        false
    }

    /// Merges each axis that continues the next one. It gives `None` if too many are left.
    pub fn folded(&self) -> Option<Folded> {
        let mut merged: Vec<Axis> = Vec::new();
        for axis in self.axes().rev() {
            match merged.last_mut() {
                Some(inner)
                    if inner.stride.checked_mul(inner.len as isize) == Some(axis.stride) =>
                {
                    inner.len *= axis.len;
                }
                _ => merged.push(axis),
            }
        }
        if merged.len() > MAX_AXES {
            return None;
        }
        merged.resize(MAX_AXES, Axis { len: 1, stride: 0 });
        let axes: [_; MAX_AXES] = std::array::from_fn(|axis| merged[MAX_AXES - 1 - axis]);
        Some(Folded {
            shape: axes.map(|axis| axis.len),
            strides: axes.map(|axis| axis.stride.unsigned_abs()),
            flipped: axes.map(|axis| axis.stride < 0),
        })
    }
}

/// Prints a shape as Python does.
pub struct Shape<'a>(pub &'a [usize]);

impl fmt::Display for Shape<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [len] => write!(f, "({len},)"),
            shape => {
                write!(f, "({})", Vec::from_iter(shape.iter().map(usize::to_string)).join(", "))
            }
        }
    }
}
