//! A quick look at a crate's text, to tell whether it is worth compiling for the GPU.
//!
//! A wrong guess costs time, or gives an error that names its fix. It never changes a result.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The names that show a macro that runs [the helper](super::helper) for its crate.
const MACROS: [&str; 4] = ["dx_global", "dx_fn", "dx_instances", "cuda_std"];

#[derive(Default)]
pub struct Sources {
    pub files: BTreeSet<PathBuf>,
    /// Their text, without the lines that are comments.
    code: String,
}

pub fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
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
        let code = Vec::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//")));
        let code = code.join("\n");
        let words = Vec::from_iter(code.split(|c| !is_in_word(c)).filter(|word| !word.is_empty()));
        for &[keyword, name] in words.array_windows() {
            if keyword == "mod" {
                let inner = folder.join(name);
                self.read(&inner.with_extension("rs"), &inner);
                self.read(&inner.join("mod.rs"), &inner);
            }
        }
        for attribute in code.split("#[path").skip(1) {
            if let Some(path) = attribute.split('"').nth(1) {
                let module = file.with_file_name(path);
                self.read(&module, module.parent().unwrap_or(folder));
            }
        }
        self.code += &code;
        self.code += "\n";
    }

    /// Each occurrence of `word` as a whole word, as the text before it and the text after it.
    fn occurrences<'a>(&'a self, word: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let matches = self
            .code
            .match_indices(word)
            .map(|(at, _)| (&self.code[..at], &self.code[at + word.len()..]));
        matches.filter(|(before, after)| {
            !before.ends_with(is_in_word) && !after.starts_with(is_in_word)
        })
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.occurrences(word).next().is_some()
    }

    /// The text after each mention of `word`, except those that import it under its own name.
    pub fn after_each_use<'a>(&'a self, word: &'a str) -> impl Iterator<Item = &'a str> {
        let is_import = |before: &str, after: &str| {
            let statement = before.rsplit(';').next().unwrap_or_default().trim_start();
            statement.starts_with("use ") && !after.starts_with(" as ")
        };
        self.occurrences(word)
            .filter(move |(before, after)| !is_import(before, after))
            .map(|(_, after)| after)
    }

    pub fn has_macro(&self) -> bool {
        MACROS.iter().any(|name| self.mentions(name))
    }
}
