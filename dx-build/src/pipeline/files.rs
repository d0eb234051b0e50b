//! File operations whose errors name the path.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| cannot_read(path))
}

/// Gives `None` only if there is no such file. Any other failure is an error.
pub fn read_if_present(path: &Path) -> Result<Option<String>> {
    if_present(fs::read_to_string(path), path)
}

/// As [`read_if_present`], for a program's output, which need not all be UTF-8.
pub fn read_lossy_if_present(path: &Path) -> Result<Option<String>> {
    let bytes = if_present(fs::read(path), path)?;
    Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
}

pub fn read_toml(path: &Path) -> Result<toml::Table> {
    read(path)?.parse().with_context(|| format!("cannot parse {}", path.display()))
}

/// Unlike [`Path::exists`], it fails if the answer is unknown.
pub fn exists(path: &Path) -> Result<bool> {
    Ok(if_present(fs::metadata(path), path)?.is_some())
}

/// The paths of the entries of `folder`.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| cannot_read(folder))?;
    entries.map(|entry| Ok(entry.with_context(|| cannot_read(folder))?.path())).collect()
}

fn if_present<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error).with_context(|| cannot_read(path)),
    }
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

pub fn empty_folder(path: &Path) -> Result<()> {
    create_folder(path)?;
    remove(path, |_| true)
}

/// Writes a file, unless it already has this text. Its unchanged time then causes no rebuild.
pub fn write(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

/// Removes the entries of `folder` whose names `is_unwanted` picks. It follows no links.
pub fn remove(folder: &Path, is_unwanted: impl Fn(&str) -> bool) -> Result<()> {
    for path in list(folder)? {
        if !is_unwanted(&path.file_name().unwrap_or_default().to_string_lossy()) {
            continue;
        }
        let is_folder = path.is_dir() && !path.is_symlink();
        let removed = if is_folder { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        removed.with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}

/// An exclusive file lock on a folder. The system releases it once this handle and every one from
/// [`Lock::share`] is closed, even if their processes are killed.
pub struct Lock(File);

impl Lock {
    /// Creates `folder`, and waits for its lock.
    pub fn new(folder: &Path) -> Result<Self> {
        create_folder(folder)?;
        let cannot_lock = || format!("cannot lock {}", folder.display());
        let mut options = File::options();
        options.read(true).write(true).create(true);
        let file = options.open(folder.join("lock")).with_context(cannot_lock)?;
        file.lock().with_context(cannot_lock)?;
        Ok(Self(file))
    }

    /// Another handle, for a child's stdin. If the child outlives this process it then keeps the
    /// lock, and the next build waits for it.
    pub fn share(&self) -> Result<File> {
        self.0.try_clone().context("cannot share a lock")
    }
}
