//! The LLVM passes and transformations that dx switches off, each with its reason.
//!
//! LLVM ignores an option that it does not know, so dx-build's canary checks the effect of these on
//! any release that dx was not tried with. Numbers refer to the llvm-project tracker.

use crate::Version;

/// Names for `-opt-disable`, which applies to the O3 pipeline and to the code generator alike.
const DISABLED_PASSES: &[&str] = &[
    // Straight-line strength reduction ignores that a narrow index may wrap (#204278).
    "slsr",
    // It moves a constant out of an index that is truncated and then extended (#221381, #183402).
    "separate-const-offset-from-gep",
    // It may reuse an `or disjoint` where the operands are not disjoint (#225377).
    "nary-reassociate",
    // It negates an offset of `i64::MIN`, and then decides a comparison wrongly (#218569).
    "constraint-elimination",
    // It splits statics into types whose initial values NVPTX prints wrongly (#201184, #201246).
    "globalopt",
    // It hoists a call along with its `noundef` attributes, to where an operand may be undefined.
    "speculative-execution",
    // A GPU thread has no vector arithmetic to gain from, and its lowering is often wrong.
    "loop-vectorize",
    "slp-vectorizer",
    "vector-combine",
    // It rewrites a remainder as `a - a / b * b`, whose range neither of dx's analyses could find.
    "div-rem-pairs",
    // ptxas does the work of these itself, so they add nothing but risk.
    "consthoist",
    "expand-memcmp",
    "mergeicmps",
    "partially-inline-libcalls",
];

const SWITCHES: &[&str] = &[
    // dx runs the load-store vectoriser itself, on IR that it has made safe for it.
    "-disable-nvptx-load-store-vectorizer",
    // dx has strength reduction of its own. `-opt-disable` misses the code generator's loop passes.
    "-disable-lsr",
    // It takes a loop for a CRC that is none, and replaces its result with poison (#207231).
    "-disable-loop-idiom-hashrecognize",
    // Threading a branch through a block would move the point where a warp reconverges (#204958).
    "-simplifycfg-max-small-block-size=0",
    // Until dx has versioned a loop, its checks and its exit test must stay as they were written.
    "-disable-lftr",
    "-indvars-predicate-loops=false",
    // A GPU has no 64-bit arithmetic, and a branch on an invariant costs it less than a second
    // loop.
    "-indvars-widen-indvars=false",
    "-unswitch-threshold=0",
    // A loop that keeps a check has a second exit, and is unrolled all the same.
    "-unroll-runtime-multi-exit",
    // With the remaining iterations last, every unrolled loop has a counter that dx can replace.
    "-unroll-runtime-epilog",
    // Sinking two stores into one would make a choice of pointers, and keep both slots on the
    // stack.
    "-sink-common-insts=false",
];

pub fn command_line(version: Version) -> Vec<String> {
    let mut options = vec![format!("-opt-disable={}", DISABLED_PASSES.join(","))];
    options.extend(SWITCHES.iter().map(|&switch| switch.to_owned()));
    // From LLVM 23 on, `-opt-disable` is part of opt-bisect, which logs every pass that it runs.
    if version.major >= 23 {
        options.push("-opt-bisect-verbose=false".to_owned());
    }
    options
}
