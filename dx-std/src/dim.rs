//! Sizes and positions in three dimensions.

use core::fmt;

/// The size of a grid or block, or a position in one.
///
/// It converts from `x`, `(x, y)` and `(x, y, z)`, with 1 for each axis left out.
///
/// # Examples
///
/// ```
/// # use dx_std::Dim3;
/// assert_eq!(Dim3::from((32, 8)), Dim3::new(32, 8, 1));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Dim3 {
    /// The axis that varies fastest.
    pub x: usize,
    /// The second axis.
    pub y: usize,
    /// The axis that varies slowest.
    pub z: usize,
}

impl Dim3 {
    /// The value with these three axes.
    #[inline(always)]
    pub const fn new(x: usize, y: usize, z: usize) -> Self {
        Self { x, y, z }
    }

    /// How many positions this size holds. Launch limits keep it from wrapping.
    #[inline(always)]
    pub(crate) const fn count(self) -> usize {
        self.x.wrapping_mul(self.y).wrapping_mul(self.z)
    }

    /// The linear index of this position within `size`, with x varying fastest.
    #[inline(always)]
    pub(crate) const fn number_in(self, size: Self) -> usize {
        mad(mad(self.z, size.y, self.y), size.x, self.x)
    }
}

/// `a * b + c` for indices, which the launch limits keep below 2^63.
#[inline(always)]
pub(crate) const fn mad(a: usize, b: usize, c: usize) -> usize {
    a.wrapping_mul(b).wrapping_add(c)
}

impl From<usize> for Dim3 {
    #[inline(always)]
    fn from(x: usize) -> Self {
        Self::new(x, 1, 1)
    }
}

impl From<(usize, usize)> for Dim3 {
    #[inline(always)]
    fn from((x, y): (usize, usize)) -> Self {
        Self::new(x, y, 1)
    }
}

impl From<(usize, usize, usize)> for Dim3 {
    #[inline(always)]
    fn from((x, y, z): (usize, usize, usize)) -> Self {
        Self::new(x, y, z)
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x, self.y, self.z)
    }
}
