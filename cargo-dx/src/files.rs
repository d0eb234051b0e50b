//! Reading and writing files, with errors that name the path.

use std::io::ErrorKind;
use std::path::Path;
use std::{fs, process};

use anyhow::{Context, Result};

/// Writes a file atomically, by renaming a temporary one, and creates the folders above it.
/// A symbolic link is followed, and an old file's permissions are kept.
pub fn write(file: &Path, text: &str) -> Result<()> {
    let real = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let draft = real.with_added_extension(format!("{}.part", process::id()));
    let write = || {
        real.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&draft, text)?;
        if let Ok(old) = real.metadata() {
            fs::set_permissions(&draft, old.permissions())?;
        }
        fs::rename(&draft, &real)
    };
    let written = write().inspect_err(|_| drop(fs::remove_file(&draft)));
    written.with_context(|| format!("cannot write {}", file.display()))
}

pub fn read(file: &Path) -> Result<String> {
    fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}

/// The text of a file, unless there is no such file.
pub fn read_if_present(file: &Path) -> Result<Option<String>> {
    match fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text.map(Some).with_context(|| format!("cannot read {}", file.display())),
    }
}
