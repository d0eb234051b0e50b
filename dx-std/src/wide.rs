//! Loads and stores of several neighbouring elements at once.

use crate::{DxCell, Pod, target};

/// Reading several elements of a slice in vector loads. The trait is sealed.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn reverse_eights(x: &[u16], out: &[DxCell<u16>]) {
///     let first = 8 * dx_global_idx_x!();
///     let mut eight: [u16; 8] = x.load_wide(first);
///     eight.reverse();
///     out.store_wide(first, eight);
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let (x, mut out) = (queue.upload(&[1u16, 2, 3, 4, 5, 6, 7, 8])?, queue.zeros(8)?);
/// queue.launch(Launch::new(1, 1), reverse_eights, (&x, &mut out))?;
/// assert_eq!(queue.download(&out)?, [8, 7, 6, 5, 4, 3, 2, 1]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub trait LoadWide<T>: Readable<T> {
    /// Elements `i..i + N`. Together they must take 4 bytes, 8 bytes or a multiple of 16.
    ///
    /// # Panics
    ///
    /// If they are out of range, or element `i` is not aligned to their size, or to 16 bytes if
    /// that is less. Buffers and shared arrays start aligned, so there a multiple of `N` always is,
    /// but a view may start anywhere. A local array or a static may be aligned on one backend and
    /// not on another.
    fn load_wide<const N: usize>(&self, i: usize) -> [T; N];
}

/// Writing several cells of a slice in vector stores. The trait is sealed.
pub trait StoreWide<T>: Writable<T> {
    /// Sets elements `i..i + N`. [`LoadWide`] has an example, and gives the sizes that are allowed.
    ///
    /// # Panics
    ///
    /// As [`LoadWide::load_wide`].
    fn store_wide<const N: usize>(&self, i: usize, values: [T; N]);
}

pub trait Readable<T> {}
impl<T: Pod> Readable<T> for [T] {}
impl<T: Pod> Readable<T> for [DxCell<T>] {}

pub trait Writable<T> {}
impl<T: Pod> Writable<T> for [DxCell<T>] {}

/// The address of elements `i..i + N`, once their range and alignment are checked.
#[inline(always)]
#[track_caller]
fn locate<E, T, const N: usize>(slice: &[E], i: usize) -> *mut [T; N] {
    let alignment = const {
        let bytes = size_of::<[T; N]>();
        assert!(
            bytes == 4 || bytes == 8 || bytes != 0 && bytes.is_multiple_of(16),
            "a wide access moves 4 bytes, 8 bytes or a multiple of 16; take another number of \
             elements"
        );
        if bytes < 16 { bytes } else { 16 }
    };
    assert!(i < slice.len().saturating_sub(N - 1), "wide access out of bounds");
    let at = slice.as_ptr().wrapping_add(i).cast::<[T; N]>();
    assert!(
        at.addr() & (alignment - 1) == 0,
        "wide access is not aligned to its size, or to 16 bytes if it is larger"
    );
    at.cast_mut()
}

impl<T: Pod> LoadWide<T> for [T] {
    #[inline(always)]
    #[track_caller]
    fn load_wide<const N: usize>(&self, i: usize) -> [T; N] {
        // SAFETY: `locate` checked the size, the range and the alignment.
        unsafe { target::read_wide(locate(self, i)) }
    }
}

impl<T: Pod> LoadWide<T> for [DxCell<T>] {
    #[inline(always)]
    #[track_caller]
    fn load_wide<const N: usize>(&self, i: usize) -> [T; N] {
        let at = locate::<_, T, N>(self, i);
        watch!(read(at.cast::<T>(), N));
        // SAFETY: `locate` checked the size, the range and the alignment.
        unsafe { target::load_wide(at) }
    }
}

impl<T: Pod> StoreWide<T> for [DxCell<T>] {
    #[inline(always)]
    #[track_caller]
    fn store_wide<const N: usize>(&self, i: usize, values: [T; N]) {
        let at = locate::<_, T, N>(self, i);
        watch!(write(at.cast::<T>(), N));
        // SAFETY: `locate` checked the size, the range and the alignment, and cells may be written.
        unsafe { target::store_wide(at, values) }
    }
}
