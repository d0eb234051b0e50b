//! Which kernel parameters an array, its views and its windows may be passed for.

use dx_abi::{ArrayLayout, ArrayWindow, Kind};
use dx_std::__private::Sink;
use dx_std::nd::Division;
use dx_std::{Arg, DxAtomic, DxCell, DxData, NdSlice, NdSplit, Pod, Scalar};

use super::elements::{Elements, readers, writers};
use super::{NdBuffer, NdView, NdViewMut, NdWindow};
use crate::ParameterKind;
use crate::kernel::arguments::address;
use crate::memory::allocation::RegionRef;
use crate::memory::value::words_of;

/// Gives a last axis of one element the stride 1. No index uses that stride, and the launch can
/// then get the specialisation for unit strides.
fn normalised<const N: usize>(mut layout: ArrayLayout<N>) -> ArrayLayout<N> {
    if layout.shape[N - 1] <= 1 {
        layout.strides[N - 1] = 1;
    }
    layout
}

impl<'a, T: DxData, const N: usize> NdView<'a, T, N> {
    #[inline]
    fn encode(self, writes: bool, sink: &mut impl Sink) {
        address(Elements::of_array(self).region(writes), sink);
        sink.value(self.hull.len());
        sink.value(normalised(self.layout));
    }
}

impl<'a, T: DxData, const N: usize> NdWindow<'a, T, N> {
    fn region(&self) -> RegionRef<'a> {
        let layout = ArrayLayout { shape: self.window.extent, ..self.window.layout };
        Elements::of_array(NdView { hull: self.hull, layout }).region(true)
    }

    fn normalised(&self) -> ArrayWindow<N> {
        ArrayWindow { layout: normalised(self.window.layout), ..self.window }
    }

    #[inline]
    fn encode(&self, kind: Kind, sink: &mut impl Sink) {
        address(self.region(), sink);
        sink.value(self.last_row_len);
        sink.value(self.normalised());
        if let Err(why) = self.check(kind) {
            sink.refuse(format_args!("{why}"));
        }
    }
}

macro_rules! to_read {
    ($($type:ty),*) => {$(
        // SAFETY: it writes what the parameter reads, from a borrow that allows reading.
        unsafe impl<T: DxData, const N: usize> Arg<NdSlice<'_, T, N>> for $type {
            #[inline]
            fn __encode(&self, sink: &mut impl Sink) {
                self.as_array().encode(false, sink);
            }
        }
    )*};
}

macro_rules! to_write {
    ($($type:ty),*) => {$(
        // SAFETY: it writes what the parameter reads, from a borrow that allows writing.
        unsafe impl<T: Pod, const N: usize> Arg<NdSlice<'_, DxCell<T>, N>> for $type {
            #[inline]
            fn __encode(&self, sink: &mut impl Sink) {
                self.as_array().encode(true, sink);
            }
        }

        // SAFETY: as above.
        unsafe impl<T: Scalar, const N: usize> Arg<NdSlice<'_, DxAtomic<T>, N>> for $type {
            #[inline]
            fn __encode(&self, sink: &mut impl Sink) {
                self.as_array().encode(true, sink);
            }
        }

        // SAFETY: as above. A view's indices lead to distinct elements.
        unsafe impl<T: DxData, const N: usize, D: Division> Arg<NdSplit<'_, T, N, D>> for $type {
            #[inline]
            fn __encode(&self, sink: &mut impl Sink) {
                NdWindow::whole(self.as_array()).encode(D::__KIND, sink);
            }
        }
    )*};
}

macro_rules! windows {
    ($($type:ty),*) => {$(
        // SAFETY: as for a view, and the launch is refused unless the window suits the division.
        unsafe impl<T: DxData, const N: usize, D: Division> Arg<NdSplit<'_, T, N, D>> for $type {
            #[inline]
            fn __encode(&self, sink: &mut impl Sink) {
                self.encode(D::__KIND, sink);
            }
        }
    )*};
}

readers!(to_read);
writers!(to_write);
windows!(NdWindow<'_, T, N>, &mut NdWindow<'_, T, N>);

/// An array for a [`Call`](crate::Call), whose parameter's kind is known only at run time.
#[derive(Clone)]
pub struct ArrayArgument {
    pub axes: usize,
    /// For each kind of parameter that takes an array, the words that follow the address, or why
    /// this array does not suit that kind.
    words: Vec<(ParameterKind, Result<Vec<u64>, String>)>,
}

impl ArrayArgument {
    pub fn of_view<'a, T: DxData, const N: usize>(
        view: NdView<'a, T, N>,
        writes: bool,
    ) -> (RegionRef<'a>, Self) {
        let (region, mut argument) = Self::of_window(NdWindow::whole(view));
        let words = [words_of(view.hull.len()), words_of(normalised(view.layout))].concat();
        let slices = [Kind::Slice, Kind::Cells, Kind::Atomics];
        argument.words.extend(slices.map(|kind| (ParameterKind::of(kind), Ok(words.clone()))));
        (RegionRef { writes, ..region }, argument)
    }

    pub fn of_window<'a, T: DxData, const N: usize>(
        window: NdWindow<'a, T, N>,
    ) -> (RegionRef<'a>, Self) {
        use Kind::*;
        let words = [words_of(window.last_row_len), words_of(window.normalised())].concat();
        let for_kind = |kind| (ParameterKind::of(kind), window.check(kind).map(|()| words.clone()));
        let words = [Elements, Rows, WarpRows, BlockRows, Components].map(for_kind).into();
        (window.region(), Self { axes: N, words })
    }

    pub fn words_for(&self, kind: ParameterKind) -> Option<Result<Vec<u64>, String>> {
        self.words.iter().find(|(own, _)| *own == kind).map(|(_, words)| words.clone())
    }
}
