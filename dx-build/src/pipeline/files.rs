//! File operations whose errors name the path.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_toml(path: &Path) -> Result<toml::Table> {
    read(path)?.parse().with_context(|| format!("cannot parse {}", path.display()))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Leaves an unchanged file alone, so that nothing is rebuilt on its account.
pub fn write(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

/// Removes the files of `folder` whose names `unwanted` picks.
pub fn remove(folder: &Path, unwanted: impl Fn(&str) -> bool) -> Result<()> {
    let remove = || {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if unwanted(&entry.file_name().to_string_lossy()) {
                fs::remove_file(entry.path())?;
            }
        }
        std::io::Result::Ok(())
    };
    remove().with_context(|| format!("cannot clear {}", folder.display()))
}

/// Creates `folder` and waits for sole use of it. The lock ends with the file or the process.
pub fn lock(folder: &Path) -> Result<File> {
    create_folder(folder)?;
    File::create(folder.join("lock"))
        .and_then(|file| file.lock().map(|()| file))
        .with_context(|| format!("cannot lock {}", folder.display()))
}
