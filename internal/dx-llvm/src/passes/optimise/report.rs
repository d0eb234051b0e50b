//! Notes what became of each loop.
//!
//! LLVM's passes rebuild the loops between versioning and unrolling, so a loop is known by its
//! function and its source line.

use std::collections::{HashMap, HashSet};

use dx_ptx::loops::{LoopReport, NotUnrolled, Versioning};

use crate::analysis::Loop;
use crate::llvm::Function;
use crate::sources::Sources;

#[derive(PartialEq, Eq, Hash)]
pub struct SourceLine {
    function: String,
    file: String,
    line: u32,
}

impl SourceLine {
    /// The line of the loop's back edge, or the nearest that there is.
    pub fn of<'m>(own: &Loop<'m>, sources: &Sources<'m>) -> Option<Self> {
        let back_edges = own.latches.iter().map(|latch| latch.terminator());
        let line = back_edges.chain(own.instructions()).find_map(|it| sources.line_to_blame(it))?;
        let function = own.header.terminator().function().name();
        Some(Self { function, file: line.item.file.clone(), line: line.line })
    }
}

#[derive(Default)]
pub struct Report {
    versioning: HashMap<SourceLine, Versioning>,
    /// Each loop, with the symbol of each kernel that reaches it.
    pub loops: Vec<(String, LoopReport)>,
}

impl Report {
    pub fn note_versioning(&mut self, source_line: SourceLine, versioning: Versioning) {
        self.versioning.insert(source_line, versioning);
    }

    pub fn note_unrolling(
        &mut self,
        kernels: &[String],
        source_line: SourceLine,
        unrolling: Result<u32, NotUnrolled>,
    ) {
        let Some(&versioning) = self.versioning.get(&source_line) else { return };
        let report =
            LoopReport { file: source_line.file, line: source_line.line, versioning, unrolling };
        self.loops.extend(kernels.iter().map(|kernel| (kernel.clone(), report.clone())));
    }
}

/// The symbols of the kernels that reach a function.
pub fn kernels_reaching(function: Function<'_>) -> Vec<String> {
    let (mut pending, mut seen) = (vec![function], HashSet::new());
    while let Some(function) = pending.pop() {
        if seen.insert(function) {
            pending.extend(function.calls().into_iter().map(|call| call.function()));
        }
    }
    seen.into_iter().filter(|it| it.is_kernel()).map(|kernel| kernel.name()).collect()
}
