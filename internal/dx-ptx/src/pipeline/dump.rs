//! Writing the PTX after each pass. This is the crate's only I/O.
//!
//! It is done here, and not by the callers, so that one variable serves build scripts, the runtime
//! and `cargo dx` alike.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::DUMP_VARIABLE;
use crate::error::{Error, Result};
use crate::ir::Module;

/// The folder for one run of a pipeline.
pub struct Dump {
    folder: PathBuf,
    files_written: usize,
}

impl Dump {
    /// Makes the folder `<subject>.<pipeline>.<number>` under `DX_DUMP_PASSES`, if that is set.
    pub fn from_env(subject: &str, pipeline: &str) -> Result<Option<Self>> {
        let Some(root) = env::var_os(DUMP_VARIABLE).filter(|root| !root.is_empty()) else {
            return Ok(None);
        };
        let root = Path::new(&root);
        fs::create_dir_all(root).map_err(|error| unwritable(root, &error))?;
        // One kernel may go through a pipeline many times, and on several threads at once.
        let mut number = 0;
        loop {
            let folder = root.join(format!("{subject:.100}.{pipeline}.{number}"));
            match fs::create_dir(&folder) {
                Ok(()) => return Ok(Some(Self { folder, files_written: 0 })),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                Err(error) => return Err(unwritable(&folder, &error)),
            }
        }
    }

    /// Writes the next file, such as `07-inline.ptx`.
    pub fn write(&mut self, step: &str, module: &Module) -> Result<()> {
        let path = self.folder.join(format!("{:02}-{step}.ptx", self.files_written));
        self.files_written += 1;
        fs::write(&path, module.to_string()).map_err(|error| unwritable(&path, &error))
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::Dump(format!(
        "cannot write `{}`: {error}; set `{DUMP_VARIABLE}` to a writable folder, or unset it",
        path.display()
    ))
}
