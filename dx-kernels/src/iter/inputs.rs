//! The host's side of a chain's inputs.

use core::ops::{Range, RangeInclusive};

use dx_runtime::{Buffer, Result, View, ViewMut};
use dx_std::__private::{Argument, Copied, Sink};
use dx_std::{Arg, DxData};

use crate::host::refuse;
use crate::kernels::chain::inputs::{Counting, Inputs, Mutable, Shared, Step, for_tuples};

/// What [`iter`](super::QueueIter::iter) takes.
///
/// # Safety
///
/// Only dx implements this trait.
#[diagnostic::on_unimplemented(
    message = "a queue cannot iterate over `{Self}`",
    note = "pass `&buffer`, `&mut buffer`, a view, a range such as `0..n`, or a tuple of these",
    note = "upload a slice or a `Vec` first; after `view` or `view_mut`, add a `?`"
)]
pub unsafe trait IntoInputs {
    #[doc(hidden)]
    type __Inputs: Inputs;
    #[doc(hidden)]
    type __Argument: Argument<Parameter = <Self::__Inputs as Inputs>::Parameter>;

    /// The length, which all the parts of a tuple must share.
    #[doc(hidden)]
    fn __len(&self) -> Result<usize>;

    #[doc(hidden)]
    fn __into_argument(self) -> Self::__Argument;
}

/// A read-only input or capture, as a kernel's argument.
#[derive(Clone, Copy)]
pub struct Reading<'a, T>(pub(super) View<'a, T>);

// SAFETY: it writes the view as a slice.
unsafe impl<T: DxData> Argument for Reading<'_, T> {
    type Parameter = Shared<T>;

    #[inline]
    fn encode(&self, sink: &mut impl Sink) {
        Arg::<&[T]>::__encode(&self.0, sink);
    }
}

/// A mutable input or an output, as a kernel's argument.
pub struct Writing<'a, T>(pub(super) ViewMut<'a, T>);

// SAFETY: it writes the mutable view as a pointer.
unsafe impl<T: DxData> Argument for Writing<'_, T> {
    type Parameter = Mutable<T>;

    #[inline]
    fn encode(&self, sink: &mut impl Sink) {
        Arg::<*mut T>::__encode(&self.0, sink);
    }
}

/// The result of taking the range `..`, which cannot fail.
pub(super) fn whole<V>(view: Result<V>) -> V {
    view.expect("`..` is a range of any buffer")
}

macro_rules! buffers {
    ($inputs:ident, $argument:ident, |$it:ident| $view:expr; $($type:ty),*) => {$(
        // SAFETY: the length is that of the view.
        #[diagnostic::do_not_recommend]
        unsafe impl<'a, T: DxData> IntoInputs for $type {
            type __Inputs = $inputs<T>;
            type __Argument = $argument<'a, T>;

            fn __len(&self) -> Result<usize> {
                Ok(self.len())
            }

            fn __into_argument(self) -> $argument<'a, T> {
                let $it = self;
                $argument($view)
            }
        }
    )*};
}

buffers!(Shared, Reading, |view| view; View<'a, T>);
buffers!(Mutable, Writing, |view| view; ViewMut<'a, T>);
// A tuple does not reborrow what it holds, so references to references are among them.
buffers! {
    Shared, Reading, |memory| whole(memory.view(..));
    &'a Buffer<T>, &'a &Buffer<T>, &'a &mut Buffer<T>, &'a View<'_, T>, &'a ViewMut<'_, T>
}
buffers! {
    Mutable, Writing, |memory| whole(memory.view_mut(..));
    &'a mut Buffer<T>, &'a mut &mut Buffer<T>, &'a mut ViewMut<'_, T>
}

/// How many integers lie in `start..end`.
fn count(start: i128, end: i128) -> Result<usize> {
    match isize::try_from((end - start).max(0)) {
        Ok(count) => Ok(count as usize),
        Err(_) => refuse(format_args!("{start}..{end} has 2^63 numbers or more; take fewer")),
    }
}

// SAFETY: a range has no memory.
#[diagnostic::do_not_recommend]
unsafe impl<T: Step> IntoInputs for Range<T> {
    type __Inputs = Counting<T>;
    type __Argument = Copied<T>;

    fn __len(&self) -> Result<usize> {
        count(self.start.widen(), self.end.widen())
    }

    fn __into_argument(self) -> Copied<T> {
        Copied(self.start)
    }
}

// SAFETY: a range has no memory.
#[diagnostic::do_not_recommend]
unsafe impl<T: Step + PartialOrd> IntoInputs for RangeInclusive<T> {
    type __Inputs = Counting<T>;
    type __Argument = Copied<T>;

    fn __len(&self) -> Result<usize> {
        if self.is_empty() { Ok(0) } else { count(self.start().widen(), self.end().widen() + 1) }
    }

    fn __into_argument(self) -> Copied<T> {
        Copied(*self.start())
    }
}

fn common_length(lengths: &[usize]) -> Result<usize> {
    if lengths.iter().any(|&len| len != lengths[0]) {
        return refuse(format_args!(
            "the inputs of `iter` must have one length, and they have {lengths:?}; take a view of \
             the longer ones"
        ));
    }
    Ok(lengths[0])
}

macro_rules! zip {
    ($($part:ident $index:tt),*) => {
        // SAFETY: there is a length only if all parts have it.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($part: IntoInputs),*> IntoInputs for ($($part,)*) {
            type __Inputs = ($($part::__Inputs,)*);
            type __Argument = ($($part::__Argument,)*);

            fn __len(&self) -> Result<usize> {
                common_length(&[$(self.$index.__len()?),*])
            }

            fn __into_argument(self) -> Self::__Argument {
                ($(self.$index.__into_argument(),)*)
            }
        }
    };
}

for_tuples!(zip);
