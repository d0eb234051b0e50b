//! Loops that are always unrolled.

/// A `for` loop over a constant range of at most 256 values, with its body repeated for each.
///
/// Short loops are unrolled without it. Each bound is a `usize` literal, the bare name of a
/// constant or const parameter, or a constant expression in parentheses, such as `(N / 2)`. The
/// body is a closure, so it may `break` and `continue` this loop but cannot leave an outer one or
/// return.
///
/// ```
/// # use dx_std::prelude::*;
/// let mut squares = [0; 8];
/// dx_unroll!(for i in 0..8 {
///     squares[i] = i * i;
/// });
/// assert_eq!(squares[7], 49);
/// ```
#[macro_export]
macro_rules! dx_unroll {
    (for $counter:pat in $start:tt..$end:tt $body:block) => {{
        #[allow(
            unused_assignments,
            unused_braces,
            unused_parens,
            unreachable_code,
            clippy::never_loop
        )]
        let mut body = $crate::__private::unroll::body(
            #[inline(always)]
            |$counter| {
                // A `continue` comes round to the test, and only a `break` gets past the loop.
                // The test has no call in it, so dx-llvm can remove this loop before any inlining.
                let mut ran = false;
                loop {
                    if ran {
                        return $crate::__private::unroll::Step::Next;
                    }
                    ran = true;
                    $body
                }
                $crate::__private::unroll::Step::Break
            },
        );
        #[allow(unused_parens)]
        let () = const { $crate::__private::unroll::check_count($start, $end) };
        // There is one run of steps for each bit of the count. rustc generates no code for a run
        // behind a constant that is false.
        #[allow(unused_parens)]
        let _ = $crate::dx_unroll!(@run body $start $end times_1 1)
            && $crate::dx_unroll!(@run body $start $end times_2 2)
            && $crate::dx_unroll!(@run body $start $end times_4 4)
            && $crate::dx_unroll!(@run body $start $end times_8 8)
            && $crate::dx_unroll!(@run body $start $end times_16 16)
            && $crate::dx_unroll!(@run body $start $end times_32 32)
            && $crate::dx_unroll!(@run body $start $end times_64 64)
            && $crate::dx_unroll!(@run body $start $end times_128 128)
            && $crate::dx_unroll!(@run body $start $end times_256 256);
    }};
    (@run $body:ident $start:tt $end:tt $run:ident $steps:literal) => {
        if const { $crate::__private::unroll::has_run($start, $end, $steps) } {
            $crate::__private::unroll::$run(
                const { $crate::__private::unroll::start_of_run($start, $end, $steps) },
                &mut $body,
            )
        } else {
            true
        }
    };
    ($($other:tt)*) => {
        ::core::compile_error!(
            "write `dx_unroll!(for i in START..END { ... })`, with a bound that is an expression \
             in parentheses"
        )
    };
}

/// How a body ended. Users cannot name it, so a `return` in their body does not compile.
pub enum Step {
    /// Go on.
    Next,
    /// Leave the loop.
    Break,
}

/// Gives the closure its signature.
#[inline(always)]
pub fn body<F: FnMut(usize) -> Step>(body: F) -> F {
    body
}

/// Fails the build if the loop has more than 256 steps.
pub const fn check_count(start: usize, end: usize) {
    assert!(end.saturating_sub(start) <= 256, "dx_unroll! takes at most 256 steps");
}

/// Whether the loop has a run of `steps` steps, which is a power of two: its count has that bit.
pub const fn has_run(start: usize, end: usize, steps: usize) -> bool {
    end.saturating_sub(start) & steps != 0
}

/// The counter's first value in the run of `steps` steps. The shorter runs come first.
pub const fn start_of_run(start: usize, end: usize, steps: usize) -> usize {
    start + (end.saturating_sub(start) & (steps - 1))
}

/// Runs one step, and tells whether to go on. dx-llvm finds the bodies through this
/// function's name.
#[inline(always)]
pub fn times_1(i: usize, body: &mut impl FnMut(usize) -> Step) -> bool {
    matches!(body(i), Step::Next)
}

/// Defines each run as two of the one before.
macro_rules! runs {
    ($($run:ident = $half:ident * 2 = $count:literal,)*) => {$(
        /// Runs as many steps as its name says, and tells whether to go on.
        #[inline(always)]
        pub fn $run(i: usize, body: &mut impl FnMut(usize) -> Step) -> bool {
            $half(i, body) && $half(i.wrapping_add($count / 2), body)
        }
    )*};
}

runs! {
    times_2 = times_1 * 2 = 2,
    times_4 = times_2 * 2 = 4,
    times_8 = times_4 * 2 = 8,
    times_16 = times_8 * 2 = 16,
    times_32 = times_16 * 2 = 32,
    times_64 = times_32 * 2 = 64,
    times_128 = times_64 * 2 = 128,
    times_256 = times_128 * 2 = 256,
}
