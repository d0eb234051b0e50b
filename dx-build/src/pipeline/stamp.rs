//! Stamp files, which mark a folder of results as complete, so that what a killed build left
//! behind is never used.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::files;

const NAME: &str = "complete";

/// Records that the files now in `folder` are the whole result for `inputs`.
pub fn write(folder: &Path, inputs: &str) -> Result<()> {
    files::write(&folder.join(NAME), &text(folder, inputs)?)
}

/// When `folder` was made from `inputs`. It is `None` if the folder must be made again, because
/// the inputs differ, or a file is missing, truncated or unreadable.
pub fn made(folder: &Path, inputs: &str) -> Option<SystemTime> {
    let stamp = folder.join(NAME);
    if files::read(&stamp).ok()? != text(folder, inputs).ok()? {
        return None;
    }
    stamp.metadata().ok()?.modified().ok()
}

/// The inputs, and the name and size of each file.
fn text(folder: &Path, inputs: &str) -> Result<String> {
    let mut sizes = BTreeMap::new();
    for path in files::list(folder)? {
        if !path.ends_with(NAME) {
            let metadata = fs::metadata(&path);
            let metadata = metadata.with_context(|| format!("cannot read {}", path.display()))?;
            sizes.insert(path.file_name().unwrap_or_default().to_owned(), metadata.len());
        }
    }
    Ok(format!("{inputs}\n{sizes:?}\n"))
}
