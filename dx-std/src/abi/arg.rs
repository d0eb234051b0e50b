//! The host's side of a launch: writing arguments to the parameter buffer.

use core::any::Any;

use dx_abi::MAX_AXES;

use crate::DxData;

/// Writes a launch's arguments to its parameter buffer, in order. dx-runtime implements it.
///
/// # Safety
///
/// `room` must return a pointer that is valid for writes of `bytes` bytes.
pub unsafe trait Sink {
    /// Appends `bytes` zero bytes, rounded up to a multiple of 8, and returns their address.
    fn room(&mut self, bytes: usize) -> *mut u8;

    /// Appends a value. Its padding stays zero, so that the host may read the whole parameter
    /// buffer.
    #[inline]
    fn value<T: DxData>(&mut self, value: T) {
        // SAFETY: `room` gives room for the value.
        unsafe { value.__copy(self.room(size_of::<T>())) }
    }

    /// Appends the address of a buffer.
    fn buffer(&mut self, buffer: BufferArg<'_>);

    /// Fails the launch, because an argument is malformed.
    fn refuse(&mut self, why: core::fmt::Arguments<'_>);
}

/// A device buffer that is passed to a kernel, and how the kernel may access it.
pub struct BufferArg<'a> {
    /// dx-runtime's allocation, which this crate cannot name.
    pub memory: &'a dyn Any,
    /// The kernel gets the bytes `start..end` of `memory`.
    pub start: usize,
    pub end: usize,
    /// Within that range, the kernel touches only the bytes that lie in every band.
    pub bands: [Band; 3],
    /// The exact layout, if the range has gaps.
    pub layout: Option<StridedLayout>,
    /// Whether the kernel may write the buffer.
    pub writes: bool,
}

/// Where the elements of a view with gaps lie, from its first byte on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StridedLayout {
    pub element_bytes: usize,
    /// An unused axis has a length of 0.
    pub shape: [usize; MAX_AXES],
    /// They count elements.
    pub strides: [usize; MAX_AXES],
}

/// A periodic set of bytes: those whose offset, modulo `period`, is among the `len` from `first`
/// on. Bands describe a view with gaps, so that interleaved views are known not to conflict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Band {
    pub period: u32,
    pub first: u32,
    pub len: u32,
}

/// What the host may pass for a kernel parameter of type `P`.
///
/// | `P` | Argument |
/// |---|---|
/// | a [`DxData`] value | the value |
/// | `&[T]`, `*const T` | `&buffer`, or a `View` |
/// | `Split<T>`, `&[DxCell<T>]`, `&[DxAtomic<T>]`, `*mut T` | `&mut buffer`, or a `ViewMut` |
/// | `Split2<T>` | `buffer.rows_mut(width)`, or a window of it |
/// | `NdSlice<T, N>` | `&array`, or an `NdView` |
/// | `NdSlice<DxCell<T>, N>`, `NdSlice<DxAtomic<T>, N>` | `&mut array`, or an `NdViewMut` |
/// | `NdSplit<T, N>`, with any division | those, or an `NdWindow` |
/// | a `DxParams` struct | its `...Args` counterpart |
///
/// # Safety
///
/// Only dx implements this trait.
#[diagnostic::on_unimplemented(
    message = "the kernel takes `{P}`, and `{Self}` is not an argument for that",
    note = "pass a value of the same type for a value, and `&buffer` for `&[T]`",
    note = "pass `&mut buffer` for `Split<T>`, `&[DxCell<T>]` and `&[DxAtomic<T>]`, and \
            `buffer.rows_mut(width)` for `Split2<T>`",
    note = "pass `&array` for `NdSlice<T, N>` and `&mut array` for `NdSplit<T, N>`, with \
            just `N` axes; a buffer's `shaped` and `shaped_mut` make an array of it",
    note = "if it is a `Result`, as `view` and `view_mut` give, add a `?`"
)]
pub unsafe trait Arg<P> {
    #[doc(hidden)]
    fn __encode(&self, sink: &mut impl Sink);
}

// SAFETY: it writes the bytes that `Param` reads.
#[diagnostic::do_not_recommend]
unsafe impl<T: DxData> Arg<T> for T {
    #[inline]
    fn __encode(&self, sink: &mut impl Sink) {
        sink.value(*self);
    }
}

/// A tuple with an [`Arg`] for each of the parameters `P`, of which there may be up to 24.
///
/// # Safety
///
/// Only dx implements this trait.
#[diagnostic::on_unimplemented(
    message = "the kernel takes `{P}`, which does not match these arguments",
    label = "wrong number of arguments",
    note = "pass a tuple with one argument for each parameter; a single one is written `(x,)`"
)]
pub unsafe trait Args<P> {
    #[doc(hidden)]
    fn __encode(&self, sink: &mut impl Sink);
}

macro_rules! tuples {
    (@one $($arg:ident $param:ident)*) => {
        // SAFETY: it writes each argument in the order of the parameters.
        unsafe impl<$($param, $arg: Arg<$param>),*> Args<($($param,)*)> for ($($arg,)*) {
            #[inline]
            #[allow(non_snake_case, unused_variables)]
            fn __encode(&self, sink: &mut impl Sink) {
                let ($($arg,)*) = self;
                $($arg.__encode(sink);)*
            }
        }
    };
    () => { tuples!(@one); };
    ($arg:ident $param:ident $($rest:ident)*) => {
        tuples!(@one $arg $param $($rest)*);
        tuples!($($rest)*);
    };
}

tuples! {
    A0 P0 A1 P1 A2 P2 A3 P3 A4 P4 A5 P5 A6 P6 A7 P7 A8 P8 A9 P9 A10 P10 A11 P11 A12 P12 A13 P13
    A14 P14 A15 P15 A16 P16 A17 P17 A18 P18 A19 P19 A20 P20 A21 P21 A22 P22 A23 P23
}
