//! The call of `dx_build::build()`, in a new build script or in the one that the package has.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::Scaffold;
use crate::files;

impl Scaffold<'_> {
    /// `build_crate` is the script's name for dx-build.
    pub(super) fn add_build_script(&mut self, build_crate: &str) -> Result<()> {
        match self.package.target("custom-build", None) {
            Some(script) => self.extend_script(&script.src_path, build_crate),
            None => self.create_script(build_crate),
        }
    }

    fn create_script(&mut self, build_crate: &str) -> Result<()> {
        let file = self.package.folder().join("build.rs");
        ensure!(
            file.symlink_metadata().is_err(),
            "cargo does not run {}, and dx needs a build script; remove `build = false` from the \
             manifest, or move that file away",
            file.display()
        );
        if let Some(package) = self.manifest.table(&["package"], "").as_table_like_mut() {
            package.remove("build");
        }
        let text = include_str!("../../template/build.rs").replace("dx_build", build_crate);
        self.changes.set(&file, &text)
    }

    fn extend_script(&mut self, file: &Path, build_crate: &str) -> Result<()> {
        let (mut text, shown) = (files::read(file)?, file.display());
        let by_hand = format!("call `{build_crate}::build()` in it, and run this again");
        let tokens = text.parse::<TokenStream>();
        let tokens = tokens.map_err(|_| anyhow!("{shown} has a syntax error; fix that first"))?;
        let is_crate =
            |token: &TokenTree| matches!(token, TokenTree::Ident(it) if it == build_crate);
        if any_token(&tokens, &is_crate) {
            return Ok(());
        }

        let mut lines = vec![format!("{build_crate}::build();")];
        let names_inputs = |token: &TokenTree| {
            let text = token.to_string();
            text.contains("rerun-if-") || text.starts_with("rerun_if_")
        };
        if !any_token(&tokens, &names_inputs) {
            lines.extend(self.lines_for_inputs()?);
        }
        let bodies = main_bodies(tokens);
        ensure!(!bodies.is_empty(), "{shown} has no plain `fn main`; {by_hand}");
        for body in bodies.iter().rev() {
            insert_first(&mut text, body, &lines);
        }
        self.notes.push(format!(
            "{shown} may now also run with TARGET=nvptx64-nvidia-cuda; have it skip what cannot be \
             done for a GPU, such as compiling C"
        ));
        self.changes.set(file, &text)
    }

    /// The lines that name the package's files as inputs of the script.
    ///
    /// Cargo reruns a script that names no inputs whenever a file of its package changes. That
    /// ends once dx-build names its own, and what the script generates would silently go stale.
    fn lines_for_inputs(&self) -> Result<Vec<String>> {
        let (folder, mut lines) = (self.package.folder(), Vec::new());
        for entry in
            folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))?
        {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_built = name == "target" || self.workspace.target_directory.starts_with(&path);
            let is_other_package = path.join("Cargo.toml").exists();
            if !name.starts_with('.') && name != "Cargo.lock" && !is_built && !is_other_package {
                let name = name.replace('{', "{{").replace('}', "}}");
                lines.push(format!("println!({:?});", format!("cargo::rerun-if-changed={name}")));
            }
        }
        lines.sort();
        let comment =
            "// dx-build names its inputs, so cargo reruns this script for no others but these.";
        lines.insert(0, comment.to_owned());
        Ok(lines)
    }
}

/// Whether `test` holds for an identifier, literal or punctuation mark at any depth.
fn any_token(tokens: &TokenStream, test: &dyn Fn(&TokenTree) -> bool) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Group(group) => any_token(&group.stream(), test),
        _ => test(&token),
    })
}

/// The body of each `fn main`. There may be several, under different `cfg`s.
fn main_bodies(file: TokenStream) -> Vec<Group> {
    let tokens = Vec::from_iter(file);
    let is_main = |pair: &[TokenTree]| pair.iter().map(TokenTree::to_string).eq(["fn", "main"]);
    let starts = tokens.windows(2).enumerate().filter(|(_, pair)| is_main(pair));
    let body_from = |(start, _): (usize, _)| {
        tokens[start..].iter().find_map(|token| match token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group.clone()),
            _ => None,
        })
    };
    starts.filter_map(body_from).collect()
}

/// Puts lines at the start of a function's body, where no early return can skip them.
fn insert_first(text: &mut String, body: &Group, lines: &[String]) {
    let mut at = body.span_open().byte_range().end;
    // Inner attributes must stay ahead of every statement.
    for attribute in Vec::from_iter(body.stream()).chunks_exact(3) {
        if attribute[0].to_string() != "#" || attribute[1].to_string() != "!" {
            break;
        }
        at = attribute[2].span().byte_range().end;
    }
    let rest_of_line = text[at..].lines().next().unwrap_or_default();
    let mut new: String = lines.iter().map(|line| format!("\n    {line}")).collect();
    if rest_of_line.trim().is_empty() || rest_of_line.trim_start().starts_with("//") {
        at += rest_of_line.len();
    } else {
        new += if rest_of_line.starts_with('}') { "\n" } else { "\n   " };
    }
    text.insert_str(at, &new);
}
