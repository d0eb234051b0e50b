//! Edits to a user's files, which take effect all together or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::files;

#[derive(Default)]
pub struct Changes(Vec<Change>);

pub struct Change {
    pub file: PathBuf,
    /// The text that the file had, if it existed.
    pub old: Option<String>,
    new: String,
}

impl Changes {
    /// Plans to give a file this text. A file with Windows' line endings keeps them.
    pub fn set(&mut self, file: &Path, text: &str) -> Result<()> {
        let old = files::read_if_present(file)?;
        let has_crlf =
            |old: &String| old.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
        let new = if old.as_ref().is_some_and(has_crlf) {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text.to_owned()
        };
        if old.as_ref() != Some(&new) {
            self.0.push(Change { file: file.to_owned(), old, new });
        }
        Ok(())
    }

    /// Writes the files and then runs `check`. If either fails, it puts everything back.
    pub fn apply(self, check: impl FnOnce() -> Result<()>) -> Result<Vec<Change>> {
        let (mut written, mut new_folders) = (Vec::new(), Vec::new());
        let write_all = self.0.iter().try_for_each(|change| {
            let missing = change.file.ancestors().skip(1).take_while(|folder| !folder.exists());
            new_folders.extend(missing);
            // `files::write` renames a new file over the old, which would ignore its permissions.
            let is_read_only = change.file.metadata().is_ok_and(|it| it.permissions().readonly());
            ensure!(!is_read_only, "{} is read-only; make it writable", change.file.display());
            files::write(&change.file, &change.new)?;
            written.push(change);
            Ok(())
        });
        let Err(error) = write_all.and_then(|()| check()) else { return Ok(self.0) };

        let mut outcome = "nothing was changed".to_owned();
        for change in written {
            if change.undo().is_err() {
                outcome = format!("{} could not be put back", change.file.display());
            }
        }
        new_folders.sort();
        for folder in new_folders.iter().rev() {
            // It may never have been made.
            let _ = fs::remove_dir(folder);
        }
        Err(error.context(outcome))
    }
}

impl Change {
    fn undo(&self) -> Result<()> {
        match &self.old {
            Some(old) => files::write(&self.file, old),
            None => Ok(fs::remove_file(&self.file)?),
        }
    }
}
