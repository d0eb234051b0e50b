//! Arguments that are set by index, and checked at run time.

use std::fmt;

use dx_abi::MAX_PARAMETER_BYTES;
use dx_std::__private::Structure;
use dx_std::DxData;

use super::nd::ArrayArgument;
use super::realign::SimdLayout;
use crate::error::{Doing, fail};
use crate::kernel::arguments::Arguments;
use crate::kernel::loaded::Loaded;
use crate::memory::allocation::RegionRef;
use crate::memory::value::words_of;
use crate::{Buffer, Device, Function, Operation, Parameter, ParameterKind, Queue, Result};
use crate::{NdBuffer, NdView, NdViewMut, NdWindow, RowsMut, View, ViewMut};

/// A [`Function`] with its arguments, for [`Queue::call`](crate::Queue::call).
///
/// It borrows their buffers until it is dropped, and can be launched any number of times.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn scale(factor: f32, x: Split<f32>) {
///     x.into_iter().for_each(|(_, x)| *x *= factor);
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut x = queue.upload(&[1.0f32, 2.0])?;
/// let mut call = queue.device().function(scale)?.new_call();
/// call.set(0, 3.0f32)?.set(1, &mut x)?;
/// queue.call(Launch::auto(), &mut call)?;
/// queue.call(Launch::auto(), &mut call)?;
/// drop(call);
/// assert_eq!(queue.download(&x)?, [9.0, 18.0]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub struct Call<'a> {
    function: Function,
    arguments: Vec<Option<Given<'a>>>,
}

/// An argument for [`Call::set`]: a `DxData` value, `&buffer`, `&mut buffer`, a view, a
/// [`RowsMut`], or an array or its view or window. A `DxParams` struct is set field by field. The
/// trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an argument for a kernel",
    note = "pass a `DxData` value, `&buffer`, `&mut buffer`, a view, \
            `buffer.rows_mut(width)`, or an array or its view or window",
    note = "if it is a `Result`, as `view` and `view_mut` give, add a `?`"
)]
pub trait CallArg<'a, T>: Sealed<'a, T> {}

pub trait Sealed<'a, T> {
    #[doc(hidden)]
    fn __given(self) -> Given<'a>;
}

/// An argument of a [`Call`], with its type as a value, to be checked against its parameter.
#[derive(Clone)]
pub struct Given<'a> {
    ty: &'static Structure,
    /// The kernel's layout of a buffer's elements, if it is not the buffer's own.
    realign: Option<Box<SimdLayout>>,
    buffer: Option<RegionRef<'a>>,
    /// Whether it is a [`RowsMut`], which only a `Split2` parameter takes.
    is_rows: bool,
    array: Option<ArrayArgument>,
    /// The encoded value, or the words that follow a buffer's address. The error says why the
    /// argument is invalid, as for a window outside its image.
    words: Result<Vec<u64>, String>,
}

impl<'a> Given<'a> {
    fn value<T: DxData>(value: T) -> Self {
        let words = Ok(words_of(value));
        Self { ty: T::__LAYOUT, realign: None, buffer: None, is_rows: false, array: None, words }
    }

    fn buffer<T: DxData>(view: View<'a, T>, writes: bool) -> Self {
        let buffer = Some(RegionRef { writes, ..view.reading() });
        Self { ty: T::__LAYOUT, buffer, ..Self::value(view.len()) }
    }

    fn array<T: DxData>((region, array): (RegionRef<'a>, ArrayArgument)) -> Self {
        Self { ty: T::__LAYOUT, buffer: Some(region), array: Some(array), ..Self::value(()) }
    }

    /// Encodes an array for the parameter's kind, and returns whether the two match.
    fn adapt_array_to(&mut self, parameter: &Parameter) -> bool {
        let (Some(array), Some(buffer)) = (&self.array, self.buffer) else { return false };
        let Some(words) = array.words_for(parameter.kind) else { return false };
        self.words = words;
        array.axes == parameter.axes
            && self.ty.text.as_str() == parameter.ty
            && (buffer.writes || parameter.kind == ParameterKind::Slice)
    }

    /// Returns whether the argument has the parameter's type. If the two differ only in glam's SIMD
    /// alignments, it converts a value now, and marks a buffer for conversion at the launch.
    fn adapt_to(&mut self, parameter: &Parameter) -> bool {
        if self.ty.text.as_str() == parameter.ty {
            return true;
        }
        let Some(layout) = SimdLayout::matching(self.ty, &parameter.ty) else { return false };
        match (self.buffer, &mut self.words) {
            (Some(buffer), _) if !layout.fits(buffer) => self.realign = Some(Box::new(layout)),
            (None, Ok(words)) => *words = layout.value(words),
            _ => {}
        }
        true
    }

    /// Adapts the argument to the parameter, and returns whether its type, kind and mutability
    /// match.
    fn suits(&mut self, parameter: &Parameter) -> bool {
        use ParameterKind::*;
        if self.array.is_some() || parameter.axes != 0 {
            return self.adapt_array_to(parameter);
        }
        let (same, writes) = (self.adapt_to(parameter), self.buffer.map(|buffer| buffer.writes));
        match parameter.kind {
            kind if self.is_rows != (kind == Split2) => false,
            Elements | Rows | WarpRows | BlockRows | Components => false,
            Value => same && writes.is_none(),
            Slice | Pointer => same && writes.is_some(),
            Split | Split2 | Cells | Atomics | PointerMut => same && writes == Some(true),
            Foreign if writes.is_some() => parameter.may_be_pointer(),
            // PTX has a struct as bytes, and does not say whether an integer has a sign.
            Foreign => {
                let is_float = |ty: &str| matches!(ty, "f32" | "f64");
                let is_bits = parameter.ty.starts_with('b');
                self.ty.layout.size() == parameter.bytes
                    && (is_bits || is_float(self.ty.text.as_str()) == is_float(&parameter.ty))
            }
        }
    }

    fn describe(&self) -> String {
        let ty = self.ty.text.as_str();
        if let (Some(array), Some(buffer)) = (&self.array, self.buffer) {
            let access = if buffer.writes { "mutable" } else { "read-only" };
            return format!("a {access} array or window of `{ty}` with {} axes", array.axes);
        }
        let what = match self.buffer {
            _ if self.is_rows => "rows",
            Some(RegionRef { writes: true, .. }) => "a mutable buffer",
            Some(_) => "a read-only buffer",
            None => "a value",
        };
        format!("{what} of `{ty}`")
    }
}

macro_rules! arguments {
    ($([$($generics:tt)*] $type:ty, |$it:ident| $given:expr;)*) => {$(
        impl<'a, $($generics)*> CallArg<'a, ()> for $type {}
        impl<'a, $($generics)*> Sealed<'a, ()> for $type {
            fn __given(self) -> Given<'a> {
                let $it = self;
                $given
            }
        }
    )*};
}

arguments! {
    [T: DxData] T, |value| Given::value(value);
    [T: DxData] &'a Buffer<T>, |buffer| Given::buffer(buffer.as_view(), false);
    [T: DxData] &'a mut Buffer<T>, |buffer| Given::buffer(buffer.as_view(), true);
    [T: DxData] View<'a, T>, |view| Given::buffer(view, false);
    [T: DxData] ViewMut<'a, T>, |view| Given::buffer(view.0, true);
    [T: DxData] &'a mut ViewMut<'_, T>, |view| Given::buffer(view.0, true);
    [T: DxData] RowsMut<'a, T>, |rows| {
        let words = rows.checked().map(words_of);
        Given { is_rows: true, words, ..Given::buffer(rows.pixels(), true) }
    };
    [T: DxData, const N: usize] &'a NdBuffer<T, N>, |array| {
        Given::array::<T>(ArrayArgument::of_view(array.view(), false))
    };
    [T: DxData, const N: usize] &'a mut NdBuffer<T, N>, |array| {
        Given::array::<T>(ArrayArgument::of_view(NdBuffer::view(array), true))
    };
    [T: DxData, const N: usize] NdView<'a, T, N>, |view| {
        Given::array::<T>(ArrayArgument::of_view(view, false))
    };
    [T: DxData, const N: usize] NdViewMut<'a, T, N>, |view| {
        Given::array::<T>(ArrayArgument::of_view(view.as_array(), true))
    };
    [T: DxData, const N: usize] NdWindow<'a, T, N>, |window| {
        Given::array::<T>(ArrayArgument::of_window(window))
    };
}

impl<'a> Call<'a> {
    pub(super) fn new(function: Function) -> Self {
        Self { arguments: function.parameters().iter().map(|_| None).collect(), function }
    }

    /// Sets the argument for parameter number `index`, from 0. On an error it stays as it was.
    ///
    /// Types must match exactly, so give a literal its suffix: `2.0f32`.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if there is no such parameter, or the argument has another type, kind or
    /// mutability.
    pub fn set<T>(&mut self, index: usize, argument: impl CallArg<'a, T>) -> Result<&mut Self> {
        self.set_given(index, argument.__given())
    }

    fn set_given(&mut self, index: usize, mut given: Given<'a>) -> Result<&mut Self> {
        let function = &self.function;
        let checked = Operation::Launch.run(|| {
            let Some(parameter) = function.parameters().get(index) else {
                fail!(InvalidArgument, "`{function}` has no parameter {index}; they count from 0");
            };
            if !given.suits(parameter) {
                let given = given.describe();
                fail!(
                    InvalidArgument,
                    "parameter {index} is `{parameter}`, and it was given {given}"
                );
            }
            match (&mut given.words, &mut given.buffer, parameter.kind) {
                (Err(why), ..) => fail!(InvalidArgument, "{why}"),
                (Ok(_), Some(buffer), ParameterKind::Slice) => buffer.writes = false,
                (Ok(words), Some(_), ParameterKind::Pointer | ParameterKind::PointerMut) => {
                    words.clear()
                }
                (Ok(words), Some(_), ParameterKind::Foreign) => words.clear(),
                _ => {}
            }
            Ok(())
        });
        checked.map_err(|error| function.loaded.blame(error, "call"))?;
        self.arguments[index] = Some(given);
        Ok(self)
    }

    pub(super) fn check_safe(&self) -> Result<()> {
        let checked = Operation::Launch.run(|| match self.function.is_unsafe() {
            true => fail!(InvalidArgument, "it is `unsafe`; use `call_unsafe`"),
            false => Ok(()),
        });
        checked.map_err(|error| self.function.loaded.blame(error, "launch"))
    }

    /// Gives `launch` this call, with a copy in place of each buffer that the kernel lays out
    /// differently. Those that the kernel may write are then copied back.
    pub(super) fn realigned(
        &self,
        queue: &Queue,
        launch: impl FnOnce(&Call<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut copies = Vec::new();
        for (index, given) in self.arguments.iter().enumerate() {
            if let Some(Given { buffer: Some(own), realign: Some(layout), .. }) = given {
                let copy = layout.copy_in(queue, *own).doing(Operation::Launch)?;
                copies.push((index, *own, layout, copy));
            }
        }
        if copies.is_empty() {
            return launch(self);
        }
        let mut call = Call { function: self.function.clone(), arguments: self.arguments.clone() };
        for (index, own, _, copy) in &copies {
            let given = call.arguments[*index].as_mut().expect("only a set argument is copied");
            given.buffer = Some(RegionRef { writes: own.writes, ..copy.as_view().reading() });
            given.realign = None;
        }
        launch(&call)?;
        for (_, own, layout, copy) in copies.iter().filter(|(_, own, ..)| own.writes) {
            layout.copy_out(queue, copy, *own).doing(Operation::Launch)?;
        }
        Ok(())
    }

    /// Gives `launch` the kernel and its encoded arguments, and names the kernel in its error.
    pub(super) fn with_arguments(
        &self,
        device: &Device,
        launch: impl FnOnce(&Loaded, &mut Arguments<'_>) -> Result<()>,
    ) -> Result<()> {
        let loaded = &self.function.loaded;
        let launched = self.encode(device).and_then(|mut arguments| {
            #[cfg(any(dx_cuda, dx_opencl))]
            if loaded.code.is_foreign()
                && device.context().capabilities.ptx == crate::driver::PtxSupport::Translated
            {
                let given = self.arguments.iter().flatten().map(|given| given.buffer.is_some());
                return launch(&loaded.given_buffers(given.collect()), &mut arguments);
            }
            launch(loaded, &mut arguments)
        });
        launched.map_err(|error| loaded.blame(error, "launch")).doing(Operation::Launch)
    }

    fn encode(&self, device: &Device) -> Result<Arguments<'a>> {
        if self.function.device() != device {
            let owner = self.function.device().context();
            return device.context().refuse("it", owner, "load it on this device too");
        }
        let (mut arguments, mut room) = (Arguments::new(), MAX_PARAMETER_BYTES);
        for (index, given) in self.arguments.iter().enumerate() {
            let Some(Given { buffer, words: Ok(words), realign, .. }) = given else {
                let parameter = &self.function.parameters()[index];
                fail!(InvalidArgument, "parameter {index}, `{parameter}`, has not been set");
            };
            if realign.is_some() {
                fail!(
                    Unsupported,
                    "the file aligns the glam types of parameter {index} to 16 bytes, and a \
                     recording cannot convert them; run `cargo dx build-ptx` again"
                );
            }
            // A buffer counts as 16 bytes, as OpenCL takes it as an argument of its own as well.
            let Some(left) = room.checked_sub(8 * words.len() + buffer.map_or(0, |_| 16)) else {
                fail!(
                    Unsupported,
                    "its arguments take over {MAX_PARAMETER_BYTES} bytes; pass some in a buffer"
                );
            };
            room = left;
            if let Some(buffer) = *buffer {
                arguments.push_buffer(buffer);
            }
            arguments.push_words(words);
        }
        Ok(arguments)
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Call").field(&self.function).finish()
    }
}
