//! What dx-llvm did to each loop, for `cargo dx inspect`.

/// One loop that is still there after the short ones have been unrolled fully.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoopReport {
    /// The source file.
    pub file: String,
    /// The line of the loop's exit test.
    pub line: u32,
    /// What became of its checks, with those of the loops inside it.
    pub versioning: Versioning,
    /// The number of copies of its body, or why there is just one.
    pub unrolling: Result<u32, NotUnrolled>,
}

/// Whether a loop got a fast copy without its checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Versioning {
    /// It has no check.
    Needless,
    /// A guard ahead of this loop or an outer one replaces some checks.
    Versioned {
        /// The checks that the fast copy does without.
        removed: usize,
        /// Those that it still has.
        left: usize,
    },
    /// It walks a `Split`, so a launch's specialisation removes its checks.
    OverSplit,
    /// No check can be decided ahead of the loop.
    Unprovable,
    /// A second copy would cost more than the checks do.
    TooLarge,
    /// It has an operation whose result depends on which lanes run it together.
    Lockstep,
}

/// Why a loop was left rolled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NotUnrolled {
    /// It walks a `Split`, so it runs once in most launches.
    OverSplit,
    /// Only innermost loops are unrolled.
    HasInnerLoop,
    /// A check stays in it.
    HasCheck,
    /// It has a `break` or a `return`.
    HasSecondExit,
    /// The number of its iterations is not known when it starts.
    Uncounted,
    /// Its body is too large to gain.
    TooLarge,
}
