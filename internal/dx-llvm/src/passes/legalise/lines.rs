//! Replaces rustc's debug information with one source line for each instruction.
//!
//! dx keeps no call stacks in its PTX, so the code generator need not describe them in DWARF.

use std::path::Path;

use crate::llvm::{LineTable, Location, Module};
use crate::sources::{SourceLine, Sources};

pub fn flatten_lines<'m>(module: &'m Module<'_>, sources: &Sources<'m>) {
    let functions: Vec<_> = module
        .functions()
        .map(|function| {
            let lines = function.instructions().map(|it| sources.innermost_line(it));
            (function, lines.collect::<Vec<_>>())
        })
        .collect();

    let mut table = LineTable::new(module, "kernels");
    for (function, lines) in &functions {
        // An instruction with no line takes that of the one before, or else the function's first.
        let Some(mut current) = lines.iter().flatten().next() else { continue };
        let mut locations = Vec::with_capacity(lines.len());
        for line in lines {
            current = line.as_ref().unwrap_or(current);
            locations.push(location(current));
        }
        table.describe(*function, &locations);
    }
}

/// The PTX goes into binaries and stored files, which must not show the builder's folders. dx-build
/// has rustc name each package's files from that package, so only a file from elsewhere, such as a
/// generated one, is still absolute.
fn location(source: &SourceLine) -> Location<'_> {
    let mut file = source.item.file.as_str();
    if Path::new(file).is_absolute() {
        file = file.rsplit(['/', '\\']).next().unwrap_or(file);
    }
    Location { file, line: source.line, column: source.column }
}
