//! An N-dimensional array that any thread may index.

use core::hint::assert_unchecked;
use core::marker::PhantomData;
use core::ops::Index;

use dx_abi::ArrayLayout;

use super::address_of;

/// An N-dimensional array that any thread may index, as `&[T]` is in one dimension.
///
/// The host passes `&array` or an `NdView`. `NdSlice<DxCell<T>, N>` and `NdSlice<DxAtomic<T>, N>` let
/// any thread write any element, and take `&mut array` or an `NdViewMut`.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn row_sums(x: NdSlice<u32, 2>, sums: Split<u32>) {
///     let [_, columns] = x.shape();
///     for (row, sum) in sums {
///         *sum = (0..columns).map(|column| x[[row, column]]).sum();
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let x = queue.upload_nd([2, 3], &[1u32, 2, 3, 4, 5, 6])?;
/// let mut sums = queue.zeros::<u32>(2)?;
/// queue.launch(Launch::auto(), row_sums, (&x, &mut sums))?;
/// assert_eq!(queue.download(&sums)?, [6, 15]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
///
/// # Panics
///
/// Indexing panics if the index is out of bounds along any axis.
pub struct NdSlice<'a, T, const N: usize> {
    data: *const T,
    layout: ArrayLayout<N>,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T, const N: usize> NdSlice<'a, T, N> {
    /// # Safety
    ///
    /// Every index within the shape must lead to an element that may be shared for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn new(data: *const T, layout: ArrayLayout<N>) -> Self {
        Self { data, layout, borrow: PhantomData }
    }

    /// The length of each axis.
    #[inline(always)]
    pub fn shape(&self) -> [usize; N] {
        self.layout.shape
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.layout.shape.into_iter().fold(1, usize::wrapping_mul)
    }

    /// Whether it has no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The element at `index`, or `None` if that is out of bounds along any axis.
    #[inline(always)]
    pub fn get(&self, index: [usize; N]) -> Option<&'a T> {
        let mut axis = 0;
        while axis < N {
            if index[axis] >= self.layout.shape[axis] {
                return None;
            }
            axis += 1;
        }
        // SAFETY: every axis has been checked.
        Some(unsafe { self.get_unchecked(index) })
    }

    /// The element at `index`, with no check.
    ///
    /// # Safety
    ///
    /// The index must be less than the shape along every axis.
    #[inline(always)]
    pub unsafe fn get_unchecked(&self, index: [usize; N]) -> &'a T {
        // SAFETY: `new` requires an element at each index within the shape.
        unsafe {
            let element = address_of(self.data.cast_mut(), index, self.layout.strides);
            assert_unchecked(!element.is_null());
            &*element
        }
    }
}

impl<T, const N: usize> Index<[usize; N]> for NdSlice<'_, T, N> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: [usize; N]) -> &T {
        let mut axis = 0;
        while axis < N {
            let (index, len) = (index[axis], self.layout.shape[axis]);
            // Only the CPU backend can format a message, and so name the axis.
            #[cfg(not(target_arch = "nvptx64"))]
            if index >= len {
                out_of_bounds(axis, index, len);
            }
            check_bounds(index, len);
            axis += 1;
        }
        // SAFETY: every axis has been checked.
        unsafe { self.get_unchecked(index) }
    }
}

/// Panics as indexing a slice of `len` elements does. It is such an indexing, so that every stage
/// of the compiler knows it for a bounds check.
#[inline(always)]
#[track_caller]
pub(super) fn check_bounds(index: usize, len: usize) {
    // SAFETY: elements of no size need no memory, however many they are.
    let axis: &[()] = unsafe { core::slice::from_raw_parts(core::ptr::dangling(), len) };
    axis[index]
}

#[cfg(not(target_arch = "nvptx64"))]
#[cold]
#[inline(never)]
#[track_caller]
fn out_of_bounds(axis: usize, index: usize, len: usize) -> ! {
    panic!("index out of bounds: axis {axis} has length {len} but the index is {index}")
}

impl<T, const N: usize> Clone for NdSlice<'_, T, N> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for NdSlice<'_, T, N> {}
