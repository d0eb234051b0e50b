//! An image divided among the threads of a launch.

use core::iter::FusedIterator;
use core::marker::PhantomData;

use crate::dim::mad;
use crate::split::Stride;

/// An image, or a window of one, shared out so that each pixel belongs to one thread.
///
/// Iterating yields this thread's `((x, y), &mut pixel)` pairs, in the coordinates of the whole
/// image. The launch's x axis strides over the columns and its other two over the rows, so any
/// launch shape covers the whole window. The launch offset plays no part.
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
    borrow: PhantomData<&'a mut [T]>,
}

impl<T> Split2<'_, T> {
    /// # Safety
    ///
    /// `data` must hold the whole image, the strides must end inside it, and no other thread may
    /// get a pair of their indices.
    #[inline(always)]
    pub(crate) unsafe fn new(
        data: *mut T,
        size: (usize, usize),
        xs: Stride,
        mut ys: Stride,
    ) -> Self {
        if xs.next >= xs.end {
            ys.end = 0;
        }
        let (width, height) = size;
        let own = Split2Iter { data, width, first_x: xs.next, xs, ys, borrow: PhantomData };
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
        if y >= self.ys.end {
            return None;
        }
        self.xs.next = x.wrapping_add(self.xs.step);
        if self.xs.single {
            self.ys.next = self.ys.end;
        } else if self.xs.next >= self.xs.end {
            self.xs.next = self.first_x;
            self.ys.next = y.wrapping_add(self.ys.step);
        }
        // SAFETY: the pixel is in the image, belongs to this thread and comes up once.
        unsafe {
            let pixel = self.data.add(mad(y, self.width, x));
            // LLVM forgets this, and would test for `None` at each pixel.
            core::hint::assert_unchecked(!pixel.is_null());
            Some(((x, y), &mut *pixel))
        }
    }
}

impl<T> FusedIterator for Split2Iter<'_, T> {}
