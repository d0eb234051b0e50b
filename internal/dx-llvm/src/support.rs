//! The functions that dx-std defines for this crate's passes to call, in `target/gpu/support.rs`.

use crate::llvm::{Function, Module};
use crate::{Error, Result};

/// Starts the symbol of each of them.
pub const PREFIX: &str = "__dx_support_";

/// rustc's name for the `#[panic_handler]`.
pub const PANIC_HANDLER: &str = "rust_begin_unwind";

pub fn function<'m>(module: &'m Module<'_>, name: &str) -> Result<Function<'m>> {
    let function = module.function(&format!("{PREFIX}{name}"));
    function.ok_or_else(|| Error::Llvm(format!("dx-std lacks the support function `{name}`")))
}

/// The plain name of a function that rustc expects the final crate to define, such as
/// `__rust_alloc`. Their symbols are mangled as items of a crate `__rustc`.
pub fn runtime_name(symbol: &str) -> Option<String> {
    if !symbol.contains("__rustc") {
        return None;
    }
    dx_ptx::demangle(symbol).strip_prefix("__rustc::").map(str::to_owned)
}
