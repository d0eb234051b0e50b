//! PTX text: reading it into the IR, and printing it back.

mod body;
mod decode;
mod encode;
mod lexer;
mod names;
mod parser;
mod print;
mod variable;

pub use encode::mnemonic;
pub use lexer::literal;
pub use parser::parse;

/// The comment with which dx-llvm starts the checked copy of a loop. It ends as a statement does.
pub const FALLBACK_MARKER: &str = "// dx.fallback;";

/// The comment with which dx-llvm starts an unlikely arm of a branch on a float.
pub const COLD_MARKER: &str = "// dx.cold;";

/// The inline PTX through which dx-llvm passes the guard of a loop with a barrier or a warp
/// collective. LLVM then learns nothing from the guard, so the checked copy is right for any
/// thread.
pub const GUARD_ASSEMBLY: &str = "and.pred $0, $1, $1;";

/// Starts a comment that holds a [`Native`](crate::ir::Native) instruction or a query.
const HIDDEN_MARKER: &str = "// dx.only ";
