//! The crate's error type, and the demangling of the Rust symbols that it names.

use std::fmt;

use crate::BadFile;

/// Why PTX could not be parsed, compiled or lowered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The text is not PTX that dx can read.
    #[non_exhaustive]
    Syntax {
        /// The line of the text, from 1.
        line: usize,
        /// What is wrong there.
        message: String,
    },
    /// A kernel does something that cannot run exactly, or is past a limit.
    #[non_exhaustive]
    Refused {
        /// The kernel's Rust path.
        kernel: String,
        /// The Rust function that does it, when that is not the kernel itself.
        function: Option<String>,
        /// `file:line` in the Rust source, if it is known.
        location: Option<String>,
        /// The cause and the fix.
        reason: String,
    },
    /// The PTX is not what this version of dx-std and a known rustc make.
    Unexpected(String),
    /// The bytes are not a stored file that this version can open.
    File(BadFile),
    /// The verifier found a module that breaks an invariant of the IR. The text says where.
    Invalid(String),
    /// The PTX could not be written to the folder that `DX_DUMP_PASSES` names.
    Dump(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// A refusal of the kernel as a whole, which names no function or source line.
    pub(crate) fn refused(kernel: &str, reason: impl Into<String>) -> Self {
        Self::Refused {
            kernel: kernel.to_owned(),
            function: None,
            location: None,
            reason: reason.into(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax { line, message } => write!(f, "line {line} of the PTX: {message}"),
            Self::Refused { kernel, function, location, reason } => {
                write!(f, "kernel `{kernel}`")?;
                if let Some(function) = function {
                    write!(f, ", in `{function}`")?;
                }
                if let Some(location) = location {
                    write!(f, " at {location}")?;
                }
                write!(f, ": {reason}")
            }
            Self::File(why) => why.fmt(f),
            Self::Invalid(message) | Self::Dump(message) => f.write_str(message),
            Self::Unexpected(what) => {
                write!(f, "{what}, which dx does not expect; please report it")
            }
        }
    }
}

impl std::error::Error for Error {}

/// The Rust path of a symbol, without hashes or the items that `#[dx_global]` adds.
pub fn demangle(symbol: &str) -> String {
    // LLVM's suffixes start with a dot, which is spelt so in PTX.
    let symbol = if symbol.starts_with("_R") {
        symbol.split("_$_").next().unwrap_or(symbol)
    } else {
        symbol
    };
    let path = format!("{:#}", rustc_demangle::demangle(symbol));
    let kernel = path.split_once("::__dx_entry").map_or(&*path, |(kernel, _)| kernel);
    kernel.replace("::__dx_body", "")
}
