//! Loads and stores of four numbers at once.

use crate::pod::{Mover, Structure};
use crate::wide::{Readable, Writable};
use crate::{DxCell, LoadWide, Pod, Scalar, StoreWide};

/// Four numbers aligned to 16 bytes, which a GPU moves 16 bytes at a time.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn double_by_fours(x: &[f32], out: Split<Vec4<f32>>) {
///     for (i, out) in out {
///         *out = x.load4(4 * i).map(|x| 2.0 * x);
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let (x, mut out) = (queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?, queue.zeros(1)?);
/// queue.launch(Launch::auto(), double_by_fours, (&x, &mut out))?;
/// assert_eq!(queue.download(&out)?, [Vec4::new(2.0, 4.0, 6.0, 8.0)]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(16))]
pub struct Vec4<T> {
    /// The first number.
    pub x: T,
    /// The second number.
    pub y: T,
    /// The third number.
    pub z: T,
    /// The fourth number.
    pub w: T,
}

impl<T: Copy> Vec4<T> {
    /// The vector of these numbers.
    #[inline(always)]
    pub const fn new(x: T, y: T, z: T, w: T) -> Self {
        Self { x, y, z, w }
    }

    /// The vector with `value` four times.
    #[inline(always)]
    pub const fn splat(value: T) -> Self {
        Self::new(value, value, value, value)
    }

    /// The numbers in order.
    #[inline(always)]
    pub const fn to_array(self) -> [T; 4] {
        [self.x, self.y, self.z, self.w]
    }

    /// The vector of `f` of each number.
    #[inline(always)]
    pub fn map<U: Copy>(self, mut f: impl FnMut(T) -> U) -> Vec4<U> {
        Vec4::new(f(self.x), f(self.y), f(self.z), f(self.w))
    }
}

impl<T: Copy> From<[T; 4]> for Vec4<T> {
    #[inline(always)]
    fn from([x, y, z, w]: [T; 4]) -> Self {
        Self::new(x, y, z, w)
    }
}

// SAFETY: four 4- or 8-byte numbers fill the struct, which is laid out as `[T; 4]`.
unsafe impl<T: Scalar> Pod for Vec4<T> {
    const __STRUCTURE: &'static Structure = &Structure::repeated::<Self, T, 4>();

    #[inline(always)]
    unsafe fn __move(from: *const Self, to: *mut Self, mover: &impl Mover) {
        // SAFETY: as above.
        unsafe { <[T; 4]>::__move(from.cast(), to.cast(), mover) }
    }
}

/// Reading four elements of a slice in 16-byte loads, as [`LoadWide`] does for any element and
/// number. The trait is sealed.
pub trait Load4<T>: Readable<T> {
    /// Elements `i..i + 4`.
    ///
    /// # Panics
    ///
    /// If they are out of range, or element `i` is not aligned to 16 bytes. Buffers and shared
    /// arrays start aligned, so there a multiple of 4 always is, but a view may start anywhere. A
    /// local array or a static may be aligned on one backend and not on another.
    fn load4(&self, i: usize) -> Vec4<T>;
}

/// Writing four cells of a slice in 16-byte stores. The trait is sealed.
pub trait Store4<T>: Writable<T> {
    /// Sets elements `i..i + 4`.
    ///
    /// # Panics
    ///
    /// As [`Load4::load4`].
    fn store4(&self, i: usize, value: Vec4<T>);
}

impl<T: Scalar> Load4<T> for [T] {
    #[inline(always)]
    #[track_caller]
    fn load4(&self, i: usize) -> Vec4<T> {
        self.load_wide(i).into()
    }
}

impl<T: Scalar> Load4<T> for [DxCell<T>] {
    #[inline(always)]
    #[track_caller]
    fn load4(&self, i: usize) -> Vec4<T> {
        self.load_wide(i).into()
    }
}

impl<T: Scalar> Store4<T> for [DxCell<T>] {
    #[inline(always)]
    #[track_caller]
    fn store4(&self, i: usize, value: Vec4<T>) {
        self.store_wide(i, value.to_array());
    }
}
