//! A quick look at a crate's text, to tell whether it is worth compiling for the GPU.
//!
//! A wrong guess costs time, or gives an error that names its fix. It never changes a result.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The macros that have their own crate compiled.
const MACROS: [&str; 4] = ["dx_global", "dx_fn", "dx_instances", "cuda_std"];

#[derive(Default)]
pub struct Sources {
    pub files: BTreeSet<PathBuf>,
    /// The identifiers outside line comments.
    words: BTreeSet<String>,
}

impl Sources {
    /// Reads a crate's root and the files of its modules.
    pub fn of(root: &Path) -> Self {
        let mut sources = Self::default();
        sources.read(root, root.parent().unwrap_or(root));
        sources
    }

    /// `folder` is where the file's own modules lie. rustc reports a file that cannot be read.
    fn read(&mut self, file: &Path, folder: &Path) {
        let Ok(text) = fs::read_to_string(file) else { return };
        if !self.files.insert(file.to_owned()) {
            return;
        }
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        let words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
        for &[keyword, name] in words.array_windows() {
            if keyword == "mod" {
                let inner = folder.join(name);
                self.read(&inner.with_extension("rs"), &inner);
                self.read(&inner.join("mod.rs"), &inner);
            }
        }
        self.words.extend(BTreeSet::from_iter(words).into_iter().map(String::from));
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    pub fn has_macro(&self) -> bool {
        MACROS.iter().any(|name| self.mentions(name))
    }
}
