//! What can go wrong.

use std::fmt;
use std::path::PathBuf;

/// Why there is no PTX.
#[derive(Debug)]
pub enum Error {
    /// A shared library cannot serve as dx's LLVM.
    Library {
        /// The library.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A file cannot be read or written.
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        reason: String,
    },
    /// The user's code cannot be built for a GPU. The text has the cause and the fix.
    Refused(String),
    /// LLVM reported an error, or the IR is not what a known rustc and dx-std make.
    Llvm(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Library { path, reason } => {
                write!(f, "cannot use {} as LLVM: {reason}", path.display())
            }
            Self::File { path, reason } => write!(f, "cannot use {}: {reason}", path.display()),
            Self::Refused(message) => f.write_str(message),
            Self::Llvm(message) => write!(
                f,
                "LLVM cannot compile these kernels for the GPU: {}\n\
                 please report it; DX_DUMP_PASSES names a folder that then gets the IR",
                message.trim_end()
            ),
        }
    }
}

impl std::error::Error for Error {}
