//! A buffer seen as an image.

use std::ops::{Range, RangeBounds};

use dx_abi::Window;
use dx_std::__private::Sink;
use dx_std::{Arg, DxData, Split2};

use super::view::bounded;
use crate::kernel::arguments::address;
use crate::{View, ViewMut};

/// A buffer as an image, row after row: the argument for a `Split2` parameter.
///
/// The launch fails if the rows do not fill the buffer, or the window is not inside the image.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn paint(image: Split2<u8>) {
///     image.into_iter().for_each(|(_, pixel)| *pixel = 9);
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut image = queue.zeros(6)?;
/// queue.launch(Launch::auto(), paint, (image.rows_mut(3).window(1.., 1..),))?;
/// assert_eq!(queue.download(&image)?, [0, 0, 0, 0, 9, 9]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct RowsMut<'a, T> {
    pixels: ViewMut<'a, T>,
    width: usize,
    height: usize,
    xs: Range<usize>,
    ys: Range<usize>,
}

impl<'a, T: DxData> RowsMut<'a, T> {
    pub(super) fn new(pixels: ViewMut<'a, T>, width: usize) -> Self {
        let height = pixels.len().checked_div(width).unwrap_or(0);
        Self { pixels, width, height, xs: 0..width, ys: 0..height }
    }

    /// Limits the kernel to these columns and rows, in the coordinates of the whole image. It takes
    /// the place of any earlier window.
    pub fn window(self, xs: impl RangeBounds<usize>, ys: impl RangeBounds<usize>) -> Self {
        Self { xs: bounded(xs, self.width), ys: bounded(ys, self.height), ..self }
    }

    pub(super) fn pixels(&self) -> View<'a, T> {
        self.pixels.0
    }

    /// The window. It fails if the rows do not fill the buffer, or the window is outside the image.
    pub(super) fn checked(&self) -> Result<Window, String> {
        let Self { width, height, xs, ys, .. } = self;
        let len = self.pixels.len();
        let inside = |range: &Range<usize>, size| range.start <= range.end && range.end <= size;
        if width * height != len || width >> 63 != 0 {
            return Err(format!("{len} elements are not a whole number of rows of {width}"));
        }
        if !inside(xs, *width) || !inside(ys, *height) {
            return Err(format!(
                "the window ({xs:?}, {ys:?}) is not inside the image of {width} by {height}"
            ));
        }
        let (xs, ys) = ([xs.start, xs.end], [ys.start, ys.end]);
        Ok(Window { width: *width, height: *height, xs, ys })
    }

    fn encode(&self, sink: &mut impl Sink) {
        address(self.pixels().writing(), sink);
        match self.checked() {
            Ok(window) => sink.value(window),
            Err(why) => sink.refuse(format_args!("{why}")),
        }
    }
}

macro_rules! split2 {
    ($($type:ty),*) => {$(
        // SAFETY: it writes an address and a window that lies inside the borrowed pixels.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: DxData> Arg<Split2<'_, T>> for $type {
            fn __encode(&self, sink: &mut impl Sink) {
                self.encode(sink);
            }
        }
    )*};
}

split2!(RowsMut<'_, T>, &mut RowsMut<'_, T>);
