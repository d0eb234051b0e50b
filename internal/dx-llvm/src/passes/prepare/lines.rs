//! Removes the source locations of Rust's and dx's libraries.
//!
//! Code with no location takes that of the call when it is inlined, so every `DxCell::get` of a
//! kernel gets a line of its own in a profiler. It also keeps inlined call stacks short, and the
//! inliner copies the whole stack of every instruction that it moves.

use crate::Result;
use crate::passes::Unit;
use crate::sources::is_in_library;

pub fn drop_library_lines(unit: &mut Unit<'_>) -> Result<()> {
    for function in unit.module.functions() {
        if function.scope().is_some_and(is_in_library) {
            function.drop_locations();
        }
    }
    Ok(())
}
