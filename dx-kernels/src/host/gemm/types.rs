//! The types that a product takes and gives, and the kernels for each.

use dx_runtime::{Pod, Result};
use dx_std::__private::{Argument, Passed};

use super::{Job, dense, tensor_cores};
use crate::kernels::gemm::ClosureOf;
use crate::kernels::gemm::elements::gemm_elements_with;
use crate::kernels::gemm::warps::Padded;

/// An element of the factors of [`gemm_nd`](crate::Primitives::gemm_nd): `f32`, `f64`, `i8`, and
/// with the feature `half`, `f16` and `bf16`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`gemm_nd` cannot multiply matrices of `{Self}`",
    note = "use `f32`, `f64`, `i8`, `f16` or `bf16`; the last two need dx-kernels' feature `half`"
)]
pub trait Multiplicand: Pod {
    /// The type in which products are added up: `i32` for `i8`, `f64` for `f64`, and otherwise
    /// `f32`.
    type Sum: Pod;

    #[doc(hidden)]
    fn __multiply<U: Pod, A: Argument<Parameter: ClosureOf<Self::Sum, U>>>(
        job: Job<'_, Self, U, A>,
    ) -> Result<()>;
}

macro_rules! multiplicand {
    ($type:ty => $sum:ty, |$job:ident| $body:expr) => {
        impl Multiplicand for $type {
            type Sum = $sum;

            fn __multiply<U: Pod, A: Argument<Parameter: ClosureOf<$sum, U>>>(
                $job: Job<'_, Self, U, A>,
            ) -> Result<()> {
                $body
            }
        }
    };
}

multiplicand!(f32 => f32, |job| dense::multiply(job));
multiplicand!(f64 => f64, |job| {
    if job.on.plan.tensor_cores { tensor_cores::multiply(job) } else { dense::multiply(job) }
});
multiplicand!(i8 => i32, |job| {
    if job.on.plan.tensor_cores { tensor_cores::multiply(job) } else { emulate(job) }
});

/// Emulates a tensor core's arithmetic, with a thread for each element of `c`.
fn emulate<T, U, A>(Job { mut on, a, b, c, epilogue, .. }: Job<'_, T, U, A>) -> Result<()>
where
    T: Padded + Default,
    U: Pod,
    A: Argument<Parameter: ClosureOf<T::Sum, U>>,
{
    let launch = dx_runtime::Launch::cover(c.len());
    on.launch(launch, gemm_elements_with::<T, U, A::Parameter>, (a, b, c, Passed(&epilogue)))
}

/// An element of `c` that [`gemm_nd`](crate::Primitives::gemm_nd) makes from a sum of type `S`:
/// that type itself, or from `f32` the nearest `f16` or `bf16`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`gemm_nd` cannot store a sum of `{S}` as `{Self}`",
    note = "use `gemm_nd_with`, and convert the sum in its closure"
)]
pub trait FromSum<S>: Sealed<S> {}

pub trait Sealed<S>: Pod {
    /// Converts a sum. It must not panic, because `gemm_nd` passes `may_panic: false`.
    #[doc(hidden)]
    fn __from_sum(sum: S) -> Self;
}

macro_rules! from_sum {
    ($sum:ty => $type:ty, $convert:expr) => {
        impl FromSum<$sum> for $type {}
        impl Sealed<$sum> for $type {
            #[inline(always)]
            fn __from_sum(sum: $sum) -> Self {
                $convert(sum)
            }
        }
    };
}

from_sum!(f32 => f32, core::convert::identity);
from_sum!(f64 => f64, core::convert::identity);
from_sum!(i32 => i32, core::convert::identity);

#[cfg(feature = "half")]
mod halves {
    use half::{bf16, f16};

    use super::*;
    use crate::host::gemm::hopper;

    macro_rules! halves {
        ($($type:ty),*) => {$(
            from_sum!(f32 => $type, <$type>::from_f32);
            multiplicand!($type => f32, |job| {
                if !job.on.plan.tensor_cores {
                    emulate(job)
                } else if hopper::suits(&job) {
                    hopper::multiply(job)
                } else {
                    tensor_cores::multiply(job)
                }
            });
        )*};
    }

    halves!(f16, bf16);
}
