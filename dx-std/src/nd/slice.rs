//! An N-dimensional array that any thread may index.

use core::hint::assert_unchecked;
use core::marker::PhantomData;
use core::ops::Index;

use dx_abi::ArrayLayout;

use super::address_of;

/// An N-dimensional array that any thread may index, as `&[T]` is in one dimension.
///
/// The host passes `&array` or an `NdView`. `NdSlice<DxCell<T>, N>` and `NdSlice<DxAtomic<T>, N>`
/// let any thread write any element, and take `&mut array` or an `NdViewMut`.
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

    /// The distance in elements between neighbours along each axis.
    #[inline(always)]
    pub fn strides(&self) -> [usize; N] {
        self.layout.strides
    }

    /// The address of the first element.
    #[inline(always)]
    pub fn as_ptr(&self) -> *const T {
        self.data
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

impl<'a, T> NdSlice<'a, T, 2> {
    /// A matrix that is stored row after row.
    ///
    /// # Panics
    ///
    /// If `elements` has fewer than `rows * columns`.
    #[inline(always)]
    #[track_caller]
    pub fn from_rows(elements: &'a [T], shape @ [rows, columns]: [usize; 2]) -> Self {
        assert!(
            rows.saturating_mul(columns) <= elements.len(),
            "the slice is too short for its shape"
        );
        // SAFETY: the last index leads to element `rows * columns - 1`.
        unsafe { Self::new(elements.as_ptr(), ArrayLayout { shape, strides: [columns, 1] }) }
    }

    /// One row as a slice, or `None` if there is no such row or its elements are not contiguous.
    #[inline(always)]
    pub fn row(self, row: usize) -> Option<&'a [T]> {
        let ArrayLayout { shape: [rows, columns], strides: [down, across] } = self.layout;
        if row >= rows || across != 1 {
            return None;
        }
        let first = self.data.wrapping_add(row.wrapping_mul(down));
        if columns == 0 {
            return Some(&[]);
        }
        // SAFETY: those are the row's elements.
        Some(unsafe { core::slice::from_raw_parts(first, columns) })
    }

    /// The same elements with rows and columns exchanged.
    #[inline(always)]
    pub fn transposed(self) -> Self {
        let ArrayLayout { shape: [rows, columns], strides: [down, across] } = self.layout;
        Self { layout: ArrayLayout { shape: [columns, rows], strides: [across, down] }, ..self }
    }
}

impl<'a, T> NdSlice<'a, T, 3> {
    /// The matrix at one index of the first axis.
    ///
    /// # Panics
    ///
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn matrix(self, index: usize) -> NdSlice<'a, T, 2> {
        let ArrayLayout { shape: [count, shape @ ..], strides: [step, strides @ ..] } = self.layout;
        check_bounds(index, count);
        let first = self.data.wrapping_add(index.wrapping_mul(step));
        // SAFETY: its indices lead to elements of `self`.
        unsafe { NdSlice::new(first, ArrayLayout { shape, strides }) }
    }
}

/// Takes a nested array, such as that of `dx_shared!([[T; W]; H])`, as a matrix.
impl<'a, T, const W: usize, const H: usize> From<&'a [[T; W]; H]> for NdSlice<'a, T, 2> {
    #[inline(always)]
    fn from(rows: &'a [[T; W]; H]) -> Self {
        Self::from_rows(rows.as_flattened(), [H, W])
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

/// Panics unless `index < len`. It indexes a real slice, so that every stage of the compiler
/// recognises it as a bounds check.
#[inline(always)]
#[track_caller]
pub(super) fn check_bounds(index: usize, len: usize) {
    // SAFETY: zero-sized elements need no memory, however many they are.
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
