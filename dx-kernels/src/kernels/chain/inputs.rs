//! What a chain starts from: buffers to read or to write, ranges, and tuples of those.

use core::marker::PhantomData;

use dx_std::__private::{Copied, Cursor, Param, Parameter, Shape};
use dx_std::Scalar;
use dx_std::prelude::*;

use super::{Loaded, Stage, Value};
use crate::kernels::array_of;
use crate::kernels::source::GROUP;

macro_rules! buffers {
    ($($name:ident<T: $bound:ident> = $type:ty;)*) => {$(
        pub struct $name<T>(PhantomData<T>);

        // SAFETY: it reads what the plain parameter does.
        unsafe impl<T: $bound> Parameter for $name<T> {
            type Value<'k> = $type;
            const SHAPE: Shape = <Self::Value<'static> as Param<'static>>::SHAPE;

            #[inline(always)]
            unsafe fn decode(cursor: &Cursor) -> Self::Value<'_> {
                // SAFETY: passed on from the caller.
                unsafe { Param::decode(cursor) }
            }
        }
    )*};
}

buffers! {
    Shared<T: DxData> = &'k [T];
    Mutable<T: DxData> = *mut T;
    CellSlice<T: Pod> = &'k [DxCell<T>];
    AtomicSlice<T: Scalar> = &'k [DxAtomic<T>];
}

/// The inputs of a chain, as a kernel reads them. Each `unsafe` function needs its index to be
/// below their length.
pub trait Inputs: 'static {
    type Parameter: Parameter;
    /// The values that can be loaded before any closure runs, so that the loads of several items
    /// overlap.
    type Loaded: Copy;
    type Element<'k>;

    unsafe fn load(own: Value<'_, Self::Parameter>, i: usize) -> Self::Loaded;

    /// Whether `load_group` may be called.
    #[inline(always)]
    fn is_aligned(_own: Value<'_, Self::Parameter>) -> bool {
        true
    }

    /// The whole group that starts at `i`, which is a multiple of `GROUP`, in vector loads.
    #[inline(always)]
    unsafe fn load_group(own: Value<'_, Self::Parameter>, i: usize) -> [Self::Loaded; GROUP] {
        // SAFETY: passed on from the caller.
        [unsafe { Self::load(own, i) }; GROUP]
    }

    /// The item at index `i`, given what `load` read there. For a mutable input, no index may come
    /// up twice.
    unsafe fn element(
        own: Value<'_, Self::Parameter>,
        loaded: Self::Loaded,
        i: usize,
    ) -> Self::Element<'_>;
}

impl<I: Inputs> Stage for I {
    type Parameter = I::Parameter;
    type Inputs = I;
    type Item<'k> = I::Element<'k>;
    const FILTERS: bool = false;

    #[inline(always)]
    fn inputs(own: Value<'_, I::Parameter>) -> Value<'_, I::Parameter> {
        own
    }

    #[inline(always)]
    unsafe fn item<'k>(
        own: Value<'k, I::Parameter>,
        loaded: Loaded<I>,
        i: usize,
    ) -> Option<I::Element<'k>> {
        // SAFETY: passed on from the caller.
        Some(unsafe { I::element(own, loaded, i) })
    }
}

/// The bytes of the widest load that every group of `T` is aligned for, if the first is.
const fn vector_bytes<T>() -> usize {
    match size_of::<T>() % 4 {
        0 => 16,
        2 => 8,
        _ => 4,
    }
}

/// Reads a group with the alignment of `A`, as if it were one value.
///
/// # Safety
///
/// The group must have that alignment, and a size that is a multiple of it.
#[dx_device]
unsafe fn read_aligned<T: Copy, A: Copy>(group: *const T) -> [T; GROUP] {
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Aligned<T, A>([T; GROUP], [A; 0]);
    // SAFETY: passed on from the caller.
    unsafe { group.cast::<Aligned<T, A>>().read().0 }
}

impl<T: DxData> Inputs for Shared<T> {
    type Parameter = Self;
    type Loaded = T;
    type Element<'k> = T;

    #[inline(always)]
    unsafe fn load(own: Value<'_, Self>, i: usize) -> T {
        // SAFETY: passed on from the caller.
        unsafe { own.as_ptr().add(i).read() }
    }

    #[inline(always)]
    fn is_aligned(own: Value<'_, Self>) -> bool {
        own.as_ptr().addr().is_multiple_of(vector_bytes::<T>())
    }

    #[inline(always)]
    unsafe fn load_group(own: Value<'_, Self>, i: usize) -> [T; GROUP] {
        // SAFETY: the group is inside the slice, and aligned as the slice's first is.
        unsafe {
            let group = own.as_ptr().add(i);
            if const { vector_bytes::<T>() == 16 } {
                read_aligned::<T, Vec4<u32>>(group)
            } else if const { vector_bytes::<T>() == 8 } {
                read_aligned::<T, u64>(group)
            } else {
                read_aligned::<T, u32>(group)
            }
        }
    }

    #[inline(always)]
    unsafe fn element(_: Value<'_, Self>, loaded: T, _: usize) -> Self::Element<'_> {
        loaded
    }
}

impl<T: DxData> Inputs for Mutable<T> {
    type Parameter = Self;
    type Loaded = ();
    type Element<'k> = &'k mut T;

    #[inline(always)]
    unsafe fn load(_: *mut T, _: usize) {}

    #[inline(always)]
    unsafe fn element(own: Value<'_, Self>, (): (), i: usize) -> Self::Element<'_> {
        // SAFETY: the element is inside the buffer, and no other reference to it is made. A
        // buffer's address is never null; without being told, LLVM would test each item for `None`.
        unsafe {
            core::hint::assert_unchecked(!own.is_null());
            &mut *own.add(i)
        }
    }
}

/// An integer that a range can count in.
pub trait Step: Pod {
    /// The number that is `steps` after this one.
    fn after(self, steps: usize) -> Self;

    fn widen(self) -> i128;
}

macro_rules! steps {
    ($($type:ty),*) => {$(
        impl Step for $type {
            #[inline(always)]
            fn after(self, steps: usize) -> Self {
                self.wrapping_add(steps as Self)
            }

            #[inline]
            fn widen(self) -> i128 {
                self as i128
            }
        }
    )*};
}

steps!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

/// A range, whose parameter is its start.
pub struct Counting<T>(PhantomData<T>);

impl<T: Step> Inputs for Counting<T> {
    type Parameter = Copied<T>;
    type Loaded = ();
    type Element<'k> = T;

    #[inline(always)]
    unsafe fn load(_: T, _: usize) {}

    #[inline(always)]
    unsafe fn element(start: Value<'_, Copied<T>>, (): (), i: usize) -> Self::Element<'_> {
        start.after(i)
    }
}

/// Calls `$each!` with the parts of each tuple that can be zipped.
macro_rules! for_tuples {
    ($each:ident) => {
        $each!(A 0);
        $each!(A 0, B 1);
        $each!(A 0, B 1, C 2);
        $each!(A 0, B 1, C 2, D 3);
        $each!(A 0, B 1, C 2, D 3, E 4);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $each!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
    };
}
pub(crate) use for_tuples;

macro_rules! zip {
    ($($part:ident $index:tt),*) => {
        impl<$($part: Inputs),*> Inputs for ($($part,)*) {
            type Parameter = ($($part::Parameter,)*);
            type Loaded = ($($part::Loaded,)*);
            type Element<'k> = ($($part::Element<'k>,)*);

            #[inline(always)]
            unsafe fn load(own: Value<'_, Self::Parameter>, i: usize) -> Self::Loaded {
                // SAFETY: passed on from the caller, as the parts have one length.
                unsafe { ($($part::load(own.$index, i),)*) }
            }

            #[inline(always)]
            fn is_aligned(own: Value<'_, Self::Parameter>) -> bool {
                $($part::is_aligned(own.$index))&*
            }

            #[inline(always)]
            unsafe fn load_group(own: Value<'_, Self::Parameter>, i: usize) -> [Self::Loaded; GROUP] {
                // SAFETY: as above.
                let groups = unsafe { ($($part::load_group(own.$index, i),)*) };
                let at = |i: usize| ($(groups.$index[i],)*);
                array_of(at(0), at)
            }

            #[inline(always)]
            unsafe fn element(
                own: Value<'_, Self::Parameter>,
                loaded: Self::Loaded,
                i: usize,
            ) -> Self::Element<'_> {
                // SAFETY: as above.
                unsafe { ($($part::element(own.$index, loaded.$index, i),)*) }
            }
        }
    };
}

for_tuples!(zip);
