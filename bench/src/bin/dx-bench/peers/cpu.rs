//! Plain rayon loops, compiled for the same instructions as dx's kernels.

use rayon::prelude::*;

/// Splits `out` among the cores in multiples of `unit` elements. `body` gets each part with the
/// index of its first element, and needs `#[inline(always)]` to be compiled for [`wide`].
pub fn parts<T: Send>(out: &mut [T], unit: usize, body: impl Fn(usize, &mut [T]) + Sync) {
    let len = out.len().div_ceil(16 * rayon::current_num_threads()).next_multiple_of(unit);
    out.par_chunks_mut(len).enumerate().for_each(|(i, part)| {
        wide(
            #[inline(always)]
            || body(i * len, part),
        )
    });
}

/// Calls `body` with AVX2, FMA and BMI if the CPU has them, as the CPU backend calls a kernel.
pub fn wide<R>(body: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
    {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2")]
        fn call<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: the CPU has these features.
        return unsafe { call(body) };
    }
    body()
}

/// [`parts`] with the closure marked for inlining, and the `Ok(())` that a peer returns.
macro_rules! in_parts {
    ($out:expr, $unit:expr, |$start:pat_param, $part:ident| $body:expr) => {{
        $crate::peers::cpu::parts(
            $out,
            $unit,
            #[inline(always)]
            |$start, $part| $body,
        );
        Ok(())
    }};
}
pub(crate) use in_parts;
