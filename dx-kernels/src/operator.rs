//! The operations that reduce and scan combine values with.

use dx_std::prelude::*;
use dx_std::{Kernel, Pod};

use crate::kernels::{reduce, scan};

/// An associative way to combine two values. It need not commute.
///
/// Implement it on a unit struct, and name that in [`operator!`](crate::operator!).
pub trait Operator<T: Pod> {
    /// The value that changes nothing: the result for no values, and where a scan starts.
    const IDENTITY: T;

    /// If not, a scan's waits need no way out.
    #[doc(hidden)]
    const __MAY_PANIC: bool = true;

    /// If so, every grouping gives the same bits, and a thread need not build the tree.
    #[doc(hidden)]
    const __IS_EXACT: bool = false;

    /// Combines two values, of which `left` stands for the earlier elements.
    ///
    /// A panic is reported as any kernel's is, and leaves the results unspecified.
    fn combine(left: T, right: T) -> T;
}

/// An [`Operator`] whose kernels are built.
///
/// # Safety
///
/// Only [`operator!`](crate::operator!) implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no kernels for `{T}`",
    note = "implement `Operator<{T}>` for it, and write `dx_kernels::operator!({Self}, {T});` in \
            the package's library"
)]
pub unsafe trait Compiled<T: Pod>: Operator<T> {
    /// A type with the same bits and sums, whose kernels serve.
    #[doc(hidden)]
    type __Element: Pod;

    #[doc(hidden)]
    fn __kernels() -> Kernels<Self::__Element>;
}

/// The kernels of one operator.
#[allow(missing_docs, reason = "public only through `__private`")]
pub struct Kernels<T: Pod> {
    pub reduce_tiles: Kernel<(reduce::Job<'static, T>,)>,
    pub reduce_chunks: Kernel<(reduce::Job<'static, T>, usize)>,
    pub scan_tiles: Kernel<(scan::Job<'static, T>, &'static [DxAtomic<u64>])>,
    pub scan_tiles_from: Kernel<(scan::Job<'static, T>, &'static [T])>,
    pub scan_chunks: Kernel<(scan::Job<'static, T>, &'static [T], usize)>,
}

/// Builds the kernels with which an [`Operator`] reduces and scans one type.
///
/// Like any kernel, it must be in a package whose `build.rs` calls
/// `dx_build::build()`, and which depends on dx-std directly.
///
/// Kernels are told apart by their module and line. So a macro of your own that uses this one
/// several times must put each use in a module of its own.
///
/// ```
/// use dx_kernels::{Operator, Primitives};
/// use dx_runtime::prelude::*;
/// use dx_std::prelude::*;
///
/// /// The map `x -> a * x + b`.
/// #[derive(Clone, Copy, Pod)]
/// #[repr(C)]
/// pub struct Line {
///     a: f32,
///     b: f32,
/// }
///
/// pub struct Then;
///
/// impl Operator<Line> for Then {
///     const IDENTITY: Line = Line { a: 1.0, b: 0.0 };
///
///     #[inline]
///     fn combine(f: Line, g: Line) -> Line {
///         Line { a: g.a * f.a, b: g.a * f.b + g.b }
///     }
/// }
///
/// dx_kernels::operator!(Then, Line);
///
/// # fn main() -> dx_runtime::Result<()> {
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let steps = queue.upload(&[Line { a: 2.0, b: 1.0 }, Line { a: 3.0, b: 5.0 }])?;
/// let all = Primitives::new(&queue).reduce(&steps, Then)?;
/// assert_eq!((all.a, all.b), (6.0, 8.0));
/// # Ok(())
/// # }
/// ```
#[macro_export]
macro_rules! operator {
    ($operator:ty, $type:ty $(,)?) => {
        const _: () = {
            use $crate::__private as __dx;
            const __DX_ROWS: usize = __dx::rows_for::<$type>();
            const __DX_OPERATOR: __dx::Static<$operator> = __dx::Static::NEW;

            #[::dx_std::dx_global(block = __dx::THREADS)]
            fn dx_reduce_tiles(job: __dx::reduce::Job<'_, $type>) {
                __dx::reduce::tile::<$type, _, __DX_ROWS>(__DX_OPERATOR, job.x, job.totals);
            }

            #[::dx_std::dx_global]
            fn dx_reduce_chunks(job: __dx::reduce::Job<'_, $type>, chunk: usize) {
                __dx::reduce::chunk(__DX_OPERATOR, job.x, job.totals, chunk);
            }

            #[::dx_std::dx_global(block = __dx::THREADS, registers = 128)]
            fn dx_scan_tiles(job: __dx::scan::Job<'_, $type>, board: &[::dx_std::DxAtomic<u64>]) {
                __dx::scan::tile::<$type, _, __DX_ROWS>(__DX_OPERATOR, job, board);
            }

            #[::dx_std::dx_global(block = __dx::THREADS, registers = 128)]
            fn dx_scan_tiles_from(job: __dx::scan::Job<'_, $type>, starts: &[$type]) {
                __dx::scan::tile_from::<$type, _, __DX_ROWS>(__DX_OPERATOR, job, starts);
            }

            #[::dx_std::dx_global]
            fn dx_scan_chunks(job: __dx::scan::Job<'_, $type>, starts: &[$type], chunk: usize) {
                __dx::scan::chunk_of_slice(__DX_OPERATOR, job, starts, chunk);
            }

            // SAFETY: the element is the type itself.
            unsafe impl $crate::Compiled<$type> for $operator {
                type __Element = $type;

                fn __kernels() -> __dx::Kernels<$type> {
                    __dx::Kernels {
                        reduce_tiles: ::dx_std::Kernel::of(dx_reduce_tiles),
                        reduce_chunks: ::dx_std::Kernel::of(dx_reduce_chunks),
                        scan_tiles: ::dx_std::Kernel::of(dx_scan_tiles),
                        scan_tiles_from: ::dx_std::Kernel::of(dx_scan_tiles_from),
                        scan_chunks: ::dx_std::Kernel::of(dx_scan_chunks),
                    }
                }
            }
        };
    };
}

/// Addition of any [`Number`](crate::Number). Integers wrap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum;

macro_rules! sums {
    ($add:expr; $($type:ty),*) => {$(
        impl Operator<$type> for Sum {
            const IDENTITY: $type = 0 as $type;
            const __MAY_PANIC: bool = false;

            #[inline(always)]
            fn combine(left: $type, right: $type) -> $type {
                let add: fn($type, $type) -> $type = $add;
                add(left, right)
            }
        }
    )*};
}

sums!(|a, b| a.wrapping_add(b); u32, i32, u64, i64, usize, isize);
sums!(|a, b| a + b; f32, f64);

/// A module for each type gives its kernels a name of their own.
macro_rules! compiled {
    ($($module:ident: $type:ty, also [$($same:ty),*];)*) => {$(
        mod $module {
            crate::operator!(super::Sum, $type);
        }

        // SAFETY: both are integers of one size.
        $(unsafe impl Compiled<$same> for Sum {
            type __Element = $type;

            fn __kernels() -> Kernels<$type> {
                <Self as Compiled<$type>>::__kernels()
            }
        })*
    )*};
}

compiled! {
    sum_u32: u32, also [i32];
    sum_u64: u64, also [i64, usize, isize];
    sum_f32: f32, also [];
    sum_f64: f64, also [];
}
