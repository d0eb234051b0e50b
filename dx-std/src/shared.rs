//! Memory that the threads of one block share.

use core::marker::PhantomData;

use dx_abi::{ArrayLayout, Header};

use crate::{DxAtomic, DxCell, NdSlice, Pod, Scalar, target};

/// An array in the block's shared memory.
///
/// | Written as | Gives |
/// |---|---|
/// | `dx_shared!([T; N])` | `&[DxCell<T>; N]` |
/// | `dx_shared!([[T; W]; H])` | `&[[DxCell<T>; W]; H]`, to any depth |
/// | `dx_shared!([DxAtomic<T>; N])` | `&[DxAtomic<T>; N]` |
/// | `dx_shared!([T])` | `&[DxCell<T>]`, as long as `Launch::shared` says |
/// | `dx_shared!([DxAtomic<T>])` | `&[DxAtomic<T>]`, likewise |
/// | `dx_shared!(T; [H, W])` | `NdSlice<DxCell<T>, 2>`, for up to six axes |
/// | `dx_shared!(DxAtomic<T>; [H, W])` | `NdSlice<DxAtomic<T>, 2>`, likewise |
///
/// Stable Rust has no array type whose length is computed from a const parameter. The last two
/// forms take any constant expression, so `dx_shared!(f32; [TILE, TILE + 1])` pads a generic tile.
///
/// Each place where the macro is written has its own array, once per instance of a generic
/// function, however often it runs. The forms with no length are dynamic shared memory, and all
/// start at the same address. The values are unspecified until a thread of the block writes them. A
/// block's arrays may take 48 KiB together, and more in a `cuda_only` kernel.
///
/// ```
/// # use dx_std::prelude::*;
/// #[dx_global(block = 256)]
/// pub fn reverse_tiles(x: &[u32], out: &[DxCell<u32>]) {
///     let tile = dx_shared!([u32; 256]);
///     let (t, i) = (dx_thread_idx_x!(), dx_global_idx_x!());
///     tile[t].set(x[i]);
///     dx_syncthreads!();
///     out[i].set(tile[255 - t].get());
/// }
/// ```
#[macro_export]
macro_rules! dx_shared {
    ([$element:ty]) => {
        $crate::__private::launch_sized::<$element>()
    };
    ([$($array:tt)*]) => {{
        let site = {
            static __DX_SITE: $crate::__private::Site = $crate::__private::Site::new();
            &__DX_SITE
        };
        // A closure's type tells the instances of a generic function apart.
        $crate::__private::shared::<$crate::__dx_cells!([$($array)*]), _>(site, || ())
    }};
    ($element:ty; [$($len:expr),+ $(,)?]) => {{
        let site = {
            static __DX_SITE: $crate::__private::Site = $crate::__private::Site::new();
            &__DX_SITE
        };
        let shape = const { $crate::__private::Dense::<$element, _>::new([$($len),+]) };
        $crate::__private::shared_nd(site, shape, || ())
    }};
    ($($other:tt)*) => {
        ::core::compile_error!(
            "shared memory is an array: write `dx_shared!([T; N])`, `dx_shared!(T; [H, W])`, or \
             `dx_shared!([T])` to size it at launch"
        )
    };
}

/// Wraps the innermost element of an array type in its cell.
#[doc(hidden)]
#[macro_export]
macro_rules! __dx_cells {
    ([[$($inner:tt)*]; $len:expr]) => { [$crate::__dx_cells!([$($inner)*]); $len] };
    ([$element:ty; $len:expr]) => { [<$element as $crate::__private::Element>::Cell; $len] };
    ($other:tt) => { [$crate::DxCell<u8>; $crate::dx_shared!()] };
}

/// What shared memory may hold.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot live in shared memory",
    note = "use a number, a `#[derive(Pod)]` struct or a `DxAtomic`; `dx_shared!` adds the \
            `DxCell` itself"
)]
pub trait Element {
    /// The type through which threads reach it.
    type Cell: Cells;
}

#[diagnostic::do_not_recommend]
impl<T: Pod> Element for T {
    type Cell = DxCell<T>;
}

#[doc(hidden)]
impl<T: Scalar> Element for DxAtomic<T> {
    type Cell = Self;
}

/// Types for which any bits are valid and which may be written through `&`.
pub trait Cells: Sized + 'static {
    /// The size of the innermost element.
    const ELEMENT: usize = size_of::<Self>();
}
impl<T: Pod> Cells for DxCell<T> {}
impl<T: Scalar> Cells for DxAtomic<T> {}
impl<C: Cells, const N: usize> Cells for [C; N] {
    const ELEMENT: usize = C::ELEMENT;
}

/// A static whose address identifies one use of `dx_shared!`. It is mutable so that no linker
/// merges two.
pub struct Site(#[expect(dead_code)] core::sync::atomic::AtomicU8);

impl Site {
    /// A site for a `static`.
    #[expect(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self(core::sync::atomic::AtomicU8::new(0))
    }
}

/// The shared array of one site. The type `Instance` tells apart the instances of a generic
/// function.
#[inline(always)]
#[track_caller]
pub fn shared<C: Cells, Instance>(site: &'static Site, _: Instance) -> &'static C {
    let data = target::shared_array::<C, Instance>(site, 1);
    watch!(declare(data, size_of::<C>(), false));
    // SAFETY: the storage is never freed, fits `C`, and any bits make `Cells`.
    unsafe { &*data }
}

/// The layout of a shared array in row-major order, which is worked out at compile time.
pub struct Dense<E, const N: usize> {
    layout: ArrayLayout<N>,
    len: usize,
    element: PhantomData<E>,
}

impl<E: Element, const N: usize> Dense<E, N> {
    /// The layout for this shape.
    pub const fn new(shape: [usize; N]) -> Self {
        const TOO_LARGE: &str = "the shared array is too large";
        let (mut strides, mut len, mut axis) = ([0; N], 1usize, N);
        while axis > 0 {
            axis -= 1;
            strides[axis] = len;
            len = len.checked_mul(shape[axis]).expect(TOO_LARGE);
        }
        assert!(len.saturating_mul(size_of::<E::Cell>()) <= u32::MAX as usize, "{}", TOO_LARGE);
        Self { layout: ArrayLayout { shape, strides }, len, element: PhantomData }
    }
}

/// As [`shared`], for an array whose shape is a constant value and not part of a type.
#[inline(always)]
#[track_caller]
pub fn shared_nd<E: Element, const N: usize, Instance>(
    site: &'static Site,
    array: Dense<E, N>,
    _: Instance,
) -> NdSlice<'static, E::Cell, N> {
    let data = target::shared_array::<E::Cell, Instance>(site, array.len);
    watch!(declare(data, array.len * size_of::<E::Cell>(), false));
    // SAFETY: the storage is never freed, has `len` cells, and any bits make `Cells`.
    unsafe { NdSlice::new(data, array.layout) }
}

/// The dynamic shared memory, whose size the launch gives, as an array.
#[inline(always)]
#[cfg_attr(dx_check, track_caller)]
pub fn launch_sized<E: Element>() -> &'static [E::Cell] {
    const { assert!(size_of::<E::Cell>() != 0, "a launch-sized array needs elements with a size") };
    let bytes = target::header::<{ core::mem::offset_of!(Header, shared_bytes) }>();
    let data = target::launch_shared::<E::Cell>();
    watch!(declare(data, bytes, true));
    // SAFETY: as in `shared`, and the launch reserved `bytes` bytes.
    unsafe { core::slice::from_raw_parts(data, bytes / size_of::<E::Cell>()) }
}

/// The alignment of a shared array of `C`. It is at least 16 bytes, so that `load4` behaves the
/// same on every backend.
pub(crate) const fn alignment<C>() -> usize {
    assert!(align_of::<C>() <= 256, "shared memory cannot be aligned to more than 256 bytes");
    if align_of::<C>() > 16 { align_of::<C>() } else { 16 }
}
