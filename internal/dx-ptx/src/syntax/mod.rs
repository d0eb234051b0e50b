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
