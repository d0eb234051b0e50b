//! The operations that reduce and scan combine values with.

mod extremes;
mod sum;

use dx_std::prelude::*;
use dx_std::{Kernel, Pod};

use crate::kernels::{reduce, scan, segments};
pub use extremes::{Max, Min};
pub use sum::Sum;

/// An associative way to combine two values. It need not commute.
///
/// Implement it on a unit struct, and name that in [`operator!`](crate::operator!).
pub trait Operator<T: Pod> {
    /// The value that changes nothing: the result for no values, and where a scan starts.
    const IDENTITY: T;

    /// Whether `combine` can panic. If it cannot, a scan's look-back need not check for a panic.
    #[doc(hidden)]
    const __MAY_PANIC: bool = true;

    /// Whether every grouping gives the same bits, so that a thread need not build the tree.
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
    /// `T`, or a number of the same size whose kernels serve.
    #[doc(hidden)]
    type __Element: Pod;

    /// A value that the kernels take, so that several operators can share them.
    #[doc(hidden)]
    type __State: Pod;

    #[doc(hidden)]
    fn __kernels() -> Kernels<Self::__Element, Self::__State>;
}

type Status = &'static [DxAtomic<u64>];

/// The kernels of one operator, and the last argument of each.
#[allow(missing_docs, reason = "public only through `__private`")]
pub struct Kernels<T: Pod, S: Pod> {
    pub state: S,
    pub reduce_tiles: Kernel<(reduce::Job<'static, T>, S)>,
    pub reduce_chunks: Kernel<(reduce::Job<'static, T>, usize, S)>,
    pub scan_tiles: Kernel<(scan::Job<'static, T>, Status, S)>,
    pub scan_tiles_from: Kernel<(scan::Job<'static, T>, &'static [T], S)>,
    pub scan_chunks: Kernel<(scan::Job<'static, T>, &'static [T], usize, S)>,
    pub reduce_segment_teams: segments::ReduceKernel<T, S>,
    pub reduce_segment_chunks: segments::ReduceKernel<T, S>,
    pub scan_segment_teams: segments::ScanKernel<T, S>,
    pub scan_segment_chunks: segments::ScanKernel<T, S>,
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
            $crate::__operator_kernels!($type, _state: () => $crate::__private::Static::<$operator>::NEW);

            // SAFETY: the element is the type itself.
            unsafe impl $crate::Compiled<$type> for $operator {
                type __Element = $type;
                type __State = ();

                fn __kernels() -> $crate::__private::Kernels<$type, ()> {
                    __dx_kernels(())
                }
            }
        };
    };
}

/// Defines the kernels for elements of `$type`, and `__dx_kernels`, which lists them. `$op` makes
/// the operation from the kernels' last parameter.
#[doc(hidden)]
#[macro_export]
macro_rules! __operator_kernels {
    ($type:ty, $state:ident: $State:ty => $op:expr) => {
        use $crate::__private as __dx;
        const __DX_ROWS: usize = __dx::rows_for::<$type>();

        #[::dx_std::dx_global(block = __dx::THREADS)]
        fn dx_reduce_tiles(job: __dx::reduce::Job<'_, $type>, $state: $State) {
            __dx::reduce::tile::<$type, _, __DX_ROWS>($op, job.x, job.totals);
        }

        #[::dx_std::dx_global]
        fn dx_reduce_chunks(job: __dx::reduce::Job<'_, $type>, chunk: usize, $state: $State) {
            __dx::reduce::chunk($op, job.x, job.totals, chunk);
        }

        #[::dx_std::dx_global(block = __dx::THREADS, registers = 128)]
        fn dx_scan_tiles(
            job: __dx::scan::Job<'_, $type>,
            status: &[::dx_std::DxAtomic<u64>],
            $state: $State,
        ) {
            __dx::scan::tile::<$type, _, __DX_ROWS>($op, job, status);
        }

        #[::dx_std::dx_global(block = __dx::THREADS, registers = 128)]
        fn dx_scan_tiles_from(job: __dx::scan::Job<'_, $type>, starts: &[$type], $state: $State) {
            __dx::scan::tile_from::<$type, _, __DX_ROWS>($op, job, starts);
        }

        #[::dx_std::dx_global]
        fn dx_scan_chunks(
            job: __dx::scan::Job<'_, $type>,
            starts: &[$type],
            chunk: usize,
            $state: $State,
        ) {
            __dx::scan::chunk_of_slice($op, job, starts, chunk);
        }

        #[::dx_std::dx_global(block = __dx::THREADS)]
        fn dx_reduce_segment_teams(
            job: __dx::segments::Job<'_, $type>,
            out: &[::dx_std::DxCell<$type>],
            $state: $State,
        ) {
            __dx::segments::teams::reduce($op, job, out);
        }

        #[::dx_std::dx_global]
        fn dx_reduce_segment_chunks(
            job: __dx::segments::Job<'_, $type>,
            out: &[::dx_std::DxCell<$type>],
            $state: $State,
        ) {
            __dx::segments::chunks::reduce($op, job, out);
        }

        #[::dx_std::dx_global(block = __dx::THREADS)]
        fn dx_scan_segment_teams(
            job: __dx::segments::Job<'_, $type>,
            scan: __dx::segments::Scan<'_, $type>,
            $state: $State,
        ) {
            __dx::segments::teams::scan($op, job, scan);
        }

        #[::dx_std::dx_global]
        fn dx_scan_segment_chunks(
            job: __dx::segments::Job<'_, $type>,
            scan: __dx::segments::Scan<'_, $type>,
            $state: $State,
        ) {
            __dx::segments::chunks::scan($op, job, scan);
        }

        pub fn __dx_kernels(state: $State) -> __dx::Kernels<$type, $State> {
            __dx::Kernels {
                state,
                reduce_tiles: ::dx_std::Kernel::of(dx_reduce_tiles),
                reduce_chunks: ::dx_std::Kernel::of(dx_reduce_chunks),
                scan_tiles: ::dx_std::Kernel::of(dx_scan_tiles),
                scan_tiles_from: ::dx_std::Kernel::of(dx_scan_tiles_from),
                scan_chunks: ::dx_std::Kernel::of(dx_scan_chunks),
                reduce_segment_teams: ::dx_std::Kernel::of(dx_reduce_segment_teams),
                reduce_segment_chunks: ::dx_std::Kernel::of(dx_reduce_segment_chunks),
                scan_segment_teams: ::dx_std::Kernel::of(dx_scan_segment_teams),
                scan_segment_chunks: ::dx_std::Kernel::of(dx_scan_segment_chunks),
            }
        }
    };
}
