//! The table of a kernel's loops, with what loop versioning and unrolling did to each.

use std::collections::BTreeSet;

use dx_ptx::loops::{LoopReport, NotUnrolled, Versioning};

use crate::output;

pub fn print(loops: &BTreeSet<&LoopReport>) {
    say!("\nLoops, apart from those that are unrolled fully: {}", loops.len());
    let row = |it: &&LoopReport| {
        [format!("{}:{}", it.file, it.line), versioning(it.versioning), unrolling(it.unrolling)]
    };
    output::table("  ", &Vec::from_iter(loops.iter().map(row)));
}

fn versioning(versioning: Versioning) -> String {
    let reason = match versioning {
        Versioning::Needless => return "no checks".into(),
        Versioning::Versioned { left: 0, .. } => return "versioned".into(),
        Versioning::Versioned { removed, left } => {
            return format!("versioned, with {left} of {} checks left", removed + left);
        }
        Versioning::OverSplit => "it walks a `Split`",
        Versioning::Unprovable => "no check follows from its counters",
        Versioning::TooLarge => "it is too large",
        Versioning::Lockstep => "it depends on which lanes run together",
    };
    format!("not versioned: {reason}")
}

fn unrolling(unrolling: Result<u32, NotUnrolled>) -> String {
    let reason = match unrolling {
        Ok(factor) => return format!("unrolled {factor} times"),
        Err(NotUnrolled::OverSplit) => "it seldom repeats",
        Err(NotUnrolled::HasInnerLoop) => "it has a loop inside",
        Err(NotUnrolled::HasCheck) => "a check stays",
        Err(NotUnrolled::HasSecondExit) => "it has a second exit",
        Err(NotUnrolled::Uncounted) => "its length is not known at its start",
        Err(NotUnrolled::TooLarge) => "its body is large",
    };
    format!("not unrolled: {reason}")
}
