//! The standard library's source, in a form that builds for the GPU.
//!
//! On a platform with no locks, `std` falls back on its `no_threads.rs` files. From Rust 1.100 on,
//! those refuse to compile if the target has threads, and no flag can unset that `cfg`. Removing
//! the refusal is sound: a kernel can have no mutable static, so its threads cannot share a lock.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::files;

const REFUSAL: &str = "compile_error!(";
/// An item that takes the same text, and does nothing.
const HARMLESS: &str = "const _: &str = concat!(";

/// The folder to build `std` from: `source` itself if it has no such refusal, or else `spare`,
/// which gets a copy with the refusals removed.
pub fn buildable(source: &Path, spare: PathBuf) -> Result<PathBuf> {
    let mutex = files::read_if_present(&source.join("std/src/sys/sync/mutex/no_threads.rs"))?;
    if !mutex.is_some_and(|text| text.contains(REFUSAL)) {
        return Ok(source.to_owned());
    }
    copy_folder(source, &spare)?;
    Ok(spare)
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    files::create_folder(to)?;
    for path in files::list(from)? {
        let copy = to.join(path.file_name().unwrap_or_default());
        if path.is_dir() {
            copy_folder(&path, &copy)?;
        } else if path.ends_with("no_threads.rs") {
            files::write(&copy, &files::read(&path)?.replace(REFUSAL, HARMLESS))?;
        } else {
            fs::copy(&path, &copy).with_context(|| format!("cannot write {}", copy.display()))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_source_that_refuses_threads_is_copied() {
        let root = std::env::temp_dir().join(format!("dx-std-source-{}", std::process::id()));
        let (source, spare) = (root.join("source"), root.join("spare"));
        let (locks, other) = ("std/src/sys/sync/mutex/no_threads.rs", "std/src/lib.rs");
        files::create_folder(source.join(locks).parent().unwrap()).unwrap();
        files::write(&source.join(other), REFUSAL).unwrap();

        files::write(&source.join(locks), "pub struct Mutex;").unwrap();
        assert_eq!(buildable(&source, spare.clone()).unwrap(), source);

        files::write(&source.join(locks), "compile_error!(\"no\");").unwrap();
        assert_eq!(buildable(&source, spare.clone()).unwrap(), spare);
        assert_eq!(files::read(&spare.join(locks)).unwrap(), "const _: &str = concat!(\"no\");");
        assert_eq!(files::read(&spare.join(other)).unwrap(), REFUSAL);
        fs::remove_dir_all(root).unwrap();
    }
}
