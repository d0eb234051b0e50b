//! Gives every function and static a name that PTX allows.
//!
//! The back end renames only internal symbols, and dies on any other that has a dot or a letter
//! outside ASCII. Renaming here also makes the names in the facts match those in the PTX.

use crate::llvm::Module;

pub fn spell_symbols(module: &Module<'_>) {
    let is_invalid = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '$';
    for (number, global) in module.globals().enumerate() {
        let name = global.name();
        if name.starts_with("llvm.") || (!name.is_empty() && !name.contains(is_invalid)) {
            continue;
        }
        // The number keeps apart the names that differ only in the characters that are replaced.
        global.set_name(&format!("{}_$_{number}", name.replace(is_invalid, "_$_")));
    }
}
