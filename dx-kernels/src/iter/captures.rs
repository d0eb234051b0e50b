//! Buffers as a closure's captures, for gathers and scatters.

use core::cell::Cell;
use core::marker::PhantomData;

use dx_runtime::{Buffer, View, ViewMut};
use dx_std::__private::{Argument, Capture, Sink};
use dx_std::{Arg, DxAtomic, DxCell, DxData, Pod, Scalar};

use super::inputs::{Reading, whole};
use crate::kernels::chain::inputs::{AtomicSlice, CellSlice};

/// Marks this file's implementations of `Capture`.
pub struct DeviceMemory;

macro_rules! gathers {
    ($($type:ty => $lifetime:lifetime),*) => {$(
        #[diagnostic::do_not_recommend]
        #[allow(clippy::extra_unused_lifetimes)]
        impl<'a, 'b, T: DxData> Capture<'a, DeviceMemory> for $type {
            type Held = Reading<$lifetime, T>;

            fn hold(&'a self) -> Self::Held {
                Reading(whole(self.view(..)))
            }
        }
    )*};
}

// A `Copy` type, such as a view, lends its buffer for longer than the variable itself lives.
gathers! {
    &'b Buffer<T> => 'b,
    View<'b, T> => 'b,
    &View<'b, T> => 'b,
    &'b ViewMut<'_, T> => 'b,
    Buffer<T> => 'a,
    &mut Buffer<T> => 'a,
    ViewMut<'_, T> => 'a,
    &mut ViewMut<'_, T> => 'a
}

macro_rules! scatters {
    ($($(#[$doc:meta])* $name:ident<T: $bound:ident>: $parameter:ident, $element:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<'a, T> {
            view: ViewMut<'a, T>,
            /// It writes through `&self`, so two threads must not share it.
            not_sync: PhantomData<Cell<()>>,
        }

        impl<'a, T: $bound> $name<'a, T> {
            /// Lends the view, as in `buffer.view_mut(..)?`, to the closures that capture this.
            pub fn new(view: ViewMut<'a, T>) -> Self {
                Self { view, not_sync: PhantomData }
            }
        }

        // SAFETY: it writes the mutable view as a slice of cells, which may be shared.
        unsafe impl<T: $bound> Argument for &$name<'_, T> {
            type Parameter = $parameter<T>;

            #[inline]
            fn encode(&self, sink: &mut impl Sink) {
                Arg::<&[$element<T>]>::__encode(&self.view, sink);
            }
        }

        #[diagnostic::do_not_recommend]
        impl<'a, 'b: 'a, T: $bound> Capture<'a, DeviceMemory> for $name<'b, T> {
            type Held = &'a Self;

            fn hold(&'a self) -> &'a Self {
                self
            }
        }
    )*};
}

scatters! {
    /// A buffer that a closure captures as `&[DxCell<T>]`, to write any of its elements.
    ///
    /// If two items write one element, its value is unspecified, and check mode reports the race.
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let order = queue.upload(&[2usize, 0, 1])?;
    /// let mut inverse = queue.zeros::<usize>(3)?;
    /// let cells = Cells::new(inverse.view_mut(..)?);
    /// queue.iter(&order).enumerate().for_each(dx_fn!(|(i, to)| cells[to].set(i)))?;
    /// assert_eq!(queue.download(&inverse)?, [1, 2, 0]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    Cells<T: Pod>: CellSlice, DxCell;

    /// A buffer that a closure captures as `&[DxAtomic<T>]`.
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut counts = queue.zeros::<u32>(2)?;
    /// let bins = Atomics::new(counts.view_mut(..)?);
    /// queue.iter(0..5).for_each(dx_fn!(|i: usize| _ = bins[i % 2].fetch_add(1)))?;
    /// assert_eq!(queue.download(&counts)?, [3, 2]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    Atomics<T: Scalar>: AtomicSlice, DxAtomic;
}
