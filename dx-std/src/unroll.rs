//! Loops that are always unrolled.

/// A `for` loop over a constant range of at most 256 values, with its body repeated for each.
///
/// An array indexed by the counter can then stay in registers. Each bound is a `usize` literal, the
/// bare name of a constant or const parameter, or an expression in parentheses that uses no generic
/// parameter, such as `(warp::SIZE)`. The body is a closure, so it may `break` and `continue` this
/// loop but cannot leave an outer one or return.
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
        $crate::__private::unroll::<{ $start }, { $end }>(
            #[inline(always)]
            |$counter| {
                // A `continue` comes round to the test, and only a `break` gets past the loop.
                // The test has no call in it, so dx-llvm can remove this loop before any inlining.
                let mut ran = false;
                loop {
                    if ran {
                        return $crate::__private::Step::Next;
                    }
                    ran = true;
                    $body
                }
                $crate::__private::Step::Break
            },
        );
    }};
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

/// dx-llvm finds the bodies through this function's name.
#[inline(always)]
fn times_1(i: usize, body: &mut impl FnMut(usize) -> Step) -> bool {
    matches!(body(i), Step::Next)
}

/// Defines each run as two of the one before, and `unroll` as one run for each bit of the count.
macro_rules! runs {
    ($($run:ident = $half:ident * 2 = $count:literal,)*) => {
        $(
            #[inline(always)]
            fn $run(i: usize, body: &mut impl FnMut(usize) -> Step) -> bool {
                $half(i, body) && $half(i.wrapping_add($count / 2), body)
            }
        )*

        /// Calls `body` for `START..END`, with no loop.
        #[inline(always)]
        pub fn unroll<const START: usize, const END: usize>(mut body: impl FnMut(usize) -> Step) {
            const { assert!(END.saturating_sub(START) <= 256, "dx_unroll! takes at most 256 steps") };
            runs!(@bit times_1 1 body);
            $(runs!(@bit $run $count body);)*
        }
    };
    (@bit $run:ident $count:literal $body:ident) => {
        if const { END.saturating_sub(START) & $count != 0 }
            && !$run(const { START + (END.saturating_sub(START) & ($count - 1)) }, &mut $body)
        {
            return;
        }
    };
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
