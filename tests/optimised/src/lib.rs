//! The conformance cases that matter most to the CPU backend's AVX2 copy of a kernel.
//!
//! Only an optimised package gets that copy, and the whole suite would take too long to optimise.
//! This package includes some of the suite's files, and the workspace's manifest gives it
//! `opt-level = 3` and no overflow checks.

#![cfg(test)]
#![allow(unexpected_cfgs, reason = "`inventory::submit!` names systems that rustc does not know")]
#![allow(unused, reason = "the suite's other files use the rest of the harness")]

#[macro_use]
#[path = "../../conformance/src/harness/mod.rs"]
mod harness;
#[macro_use]
#[path = "../../conformance/src/mirror/mod.rs"]
mod mirror;

mod run;

use harness::{Case, Child};

/// With FMA, AVX and BMI, arithmetic becomes other instructions, which must give the same bits.
#[path = "../../conformance/src/numbers"]
mod numbers {
    mod casts;
    mod floats;
    mod integers;
    mod math;
}

/// The loop over a block's threads is vectorised.
#[path = "../../conformance/src/authoring"]
mod authoring {
    pub mod demo;
    mod split;
}

/// The loop over the threads of an array is vectorised too, and only that copy assumes a last
/// stride of 1.
#[path = "../../conformance/src/arrays"]
mod arrays {
    mod elements;
    mod model;
    mod rows;
}

/// Vector registers are live across a switch of coroutines.
#[path = "../../conformance/src/block"]
mod block {
    mod barriers;
}

/// A panic must name its own thread, though several run at once in a vector.
#[path = "../../conformance/src/panics"]
mod panics {
    mod barriers;
    mod reports;
}
