//! An image divided among the threads of a launch.

use core::hint::{assert_unchecked, select_unpredictable};
use core::iter::FusedIterator;
use core::marker::PhantomData;

use dx_abi::{Kind, Window};

use crate::dim::mad;
use crate::split::Stride;
use crate::together::{Fingerprint, Output, checked_zip};

/// An image, or a window of one, shared out so that each pixel belongs to one thread.
///
/// Iterating yields this thread's `((x, y), &mut pixel)` pairs, in the coordinates of the whole
/// image. The launch's x axis strides over the columns and its other two over the rows, so any
/// launch shape covers the whole window. The launch offset plays no part.
///
/// The host passes `buffer.rows_mut(width)`, or a `window` of that.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn gradient(image: Split2<usize>) {
///     for ((x, y), pixel) in image {
///         *pixel = 10 * y + x;
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut image = queue.zeros(6)?;
/// queue.launch(Launch::auto(), gradient, (image.rows_mut(3),))?;
/// assert_eq!(queue.download(&image)?, [0, 1, 2, 10, 11, 12]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
///
/// # Panics
///
/// Zipping it with a [`Split`](crate::Split), or with a window of another size, panics.
pub struct Split2<'a, T> {
    height: usize,
    own: Split2Iter<'a, T>,
}

/// The iterator over one thread's part of a [`Split2`].
pub struct Split2Iter<'a, T> {
    data: *mut T,
    width: usize,
    first_x: usize,
    xs: Stride,
    ys: Stride,
    fingerprint: Fingerprint,
    borrow: PhantomData<&'a mut [T]>,
}

impl<T> Split2<'_, T> {
    /// # Safety
    ///
    /// `data` must hold the whole image, the strides must end inside it, and no other thread may
    /// get a pair of their indices.
    #[inline(always)]
    pub(crate) unsafe fn new(data: *mut T, window: Window, xs: Stride, ys: Stride) -> Self {
        let Window { width, height, xs: [left, right], ys: [top, bottom] } = window;
        let extents = [bottom.wrapping_sub(top), right.wrapping_sub(left)];
        let fingerprint = Fingerprint::of_parts(Kind::Split2, &extents);
        let (first_x, borrow) = (xs.next, PhantomData);
        let own = Split2Iter { data, width, first_x, xs, ys, fingerprint, borrow };
        Self { height, own }
    }

    /// The width of the whole image.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.own.width
    }

    /// The height of the whole image.
    #[inline(always)]
    pub fn height(&self) -> usize {
        self.height
    }
}

impl<T> Output for Split2<'_, T> {
    #[inline(always)]
    fn fingerprint(&self) -> Fingerprint {
        self.own.fingerprint
    }
}

impl<'a, T> IntoIterator for Split2<'a, T> {
    type Item = ((usize, usize), &'a mut T);
    type IntoIter = Split2Iter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.own
    }
}

impl<'a, T> Iterator for Split2Iter<'a, T> {
    type Item = ((usize, usize), &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (x, y) = (self.xs.next, self.ys.next);
        // This is branch-free, because LLVM's GPU build could not merge a branch here with the
        // caller's test for `None`.
        let inside = (x < self.xs.end) & (y < self.ys.end);
        let right = x.wrapping_add(self.xs.step);
        let (wraps, ends) = (right >= self.xs.end, self.xs.single | !inside);
        self.xs.next = select_unpredictable(wraps, self.first_x, right);
        let below = select_unpredictable(wraps, y.wrapping_add(self.ys.step), y);
        self.ys.next = select_unpredictable(ends, self.ys.end, below);
        // SAFETY: the pixel is in the image, belongs to this thread and comes up once.
        unsafe {
            let pixel = self.data.add(select_unpredictable(inside, mad(y, self.width, x), 0));
            assert_unchecked(!pixel.is_null());
            select_unpredictable(inside, pixel, core::ptr::null_mut())
                .as_mut()
                .map(|pixel| ((x, y), pixel))
        }
    }

    checked_zip!(|self| self.fingerprint);
}

impl<T> FusedIterator for Split2Iter<'_, T> {}
