//! Property tests of launch specialisation, which run random kernels in an interpreter.
//!
//! `DX_PTX_SEEDS=0..100000` runs those kernels in place of the usual ones.

mod behaviour;
mod generate;
mod launch;
mod machine;
mod ranges;
mod regressions;

use std::ops::Range;

use dx_ptx::Module;

/// The seeds of the kernels to test.
fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("DX_PTX_SEEDS") else { return 0..1500 };
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    text.split_once("..").and_then(parse).expect("DX_PTX_SEEDS must be a range such as 0..100000")
}

fn parse(text: &str) -> Module {
    dx_ptx::parse(text).unwrap_or_else(|error| panic!("{error}:\n{text}"))
}
