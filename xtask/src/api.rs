//! `cargo xtask api`: the listing of all that a program may rely on.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Package, Target};
use public_api::PublicItem;
use public_api::tokens::Token;
use xshell::cmd;

use crate::workspace::Workspace;

/// The crates that are published, but that only dx's own crates may use.
const INTERNAL: [&str; 3] = ["dx-abi", "dx-llvm", "dx-ptx"];

/// The folder of the listing, from the root of the repository.
const LISTING: &str = "tests/public-api";

/// Runs rustdoc for JSON, which is unstable. Setting `RUSTC_BOOTSTRAP` for cargo instead would have
/// it build every dependency again.
const RUSTDOC: &str = "#!/bin/sh
RUSTC_BOOTSTRAP=1 exec rustdoc \"$@\" -Zunstable-options --output-format=json";

/// Fails if the listing differs from the code.
pub fn check(workspace: &Workspace) -> Result<()> {
    let (stored, fresh) = (workspace.root().join(LISTING), workspace.target("api"));
    write(workspace, &fresh)?;
    cmd!(workspace.shell, "diff -ru {stored} {fresh}").quiet().run().context(
        "the public API has changed. A line that goes breaks programs; \
         if there are only new ones, run `cargo xtask api --update`",
    )
}

/// Adds what is new to the listing. It fails, and changes nothing, if a line would be removed.
pub fn update(workspace: &Workspace) -> Result<()> {
    let (stored, fresh) = (workspace.root().join(LISTING), workspace.target("api"));
    let shell = &workspace.shell;
    write(workspace, &fresh)?;
    for file in shell.read_dir(&stored)? {
        let new = shell.read_file(fresh.join(file.strip_prefix(&stored)?))?;
        let (old, kept) = (shell.read_file(&file)?, HashSet::<_>::from_iter(new.lines()));
        let gone = Vec::from_iter(old.lines().filter(|line| !kept.contains(line))).join("\n");
        ensure!(gone.is_empty(), "programs may rely on these of {}:\n{gone}", file.display());
    }
    Ok(shell.read_dir(fresh)?.iter().try_for_each(|file| shell.copy_file(file, &stored))?)
}

/// Writes the listing of each public crate to `folder`.
fn write(workspace: &Workspace, folder: &Path) -> Result<()> {
    let (shell, rustdoc) = (&workspace.shell, workspace.target("rustdoc-json"));
    shell.write_file(&rustdoc, RUSTDOC)?;
    cmd!(shell, "chmod +x {rustdoc}").quiet().run()?;
    let all = ["--quiet", "--workspace", "--lib", "--all-features", "--no-deps"];
    workspace.cargo("doc").args(all).env("RUSTDOC", rustdoc).run()?;

    shell.remove_path(folder)?;
    for package in workspace.packages() {
        let Some(library) = public_library(package) else { continue };
        let json = workspace.target(&format!("doc/{}.json", library.name));
        let api = public_api::Builder::from_rustdoc_json(&json).omit_blanket_impls(true).build();
        let api = api.with_context(|| {
            format!("cannot read {}; a new rustdoc may need a newer `public-api`", json.display())
        })?;
        let listing = listing(package, &api.into_items().collect::<Vec<_>>())?;
        shell.write_file(folder.join(format!("{}.txt", package.name)), listing)?;
    }
    Ok(())
}

fn public_library(package: &Package) -> Option<&Target> {
    let library = package.targets.iter().find(|target| target.is_lib() || target.is_proc_macro());
    let is_ours = package.name.starts_with("dx-") && !INTERNAL.contains(&package.name.as_str());
    library.filter(|_| package.publish.is_none() && is_ours)
}

fn listing(package: &Package, items: &[PublicItem]) -> Result<String> {
    let mut text = String::new();
    for feature in package.features.keys().filter(|feature| !feature.starts_with("__")) {
        writeln!(text, "feature {feature}")?;
    }
    let ids = |is_wanted: fn(&str) -> bool| -> HashSet<_> {
        let wanted = items.iter().filter(|item| is_wanted(&item.to_string()));
        wanted.map(|item| Some(item.id())).collect()
    };
    let modules = ids(|text| text.starts_with("pub mod "));
    let trait_impls = ids(|text| text.starts_with("impl") && text.contains(" for "));
    let mut seen = HashSet::new();
    for item in items {
        let line = line(item, modules.contains(&item.parent_id()));
        // A trait's own listing has its methods.
        let is_implied = trait_impls.contains(&item.parent_id()) && line.contains(" fn ");
        if !is_implied && !is_unstable(&line) && seen.insert(line.clone()) {
            writeln!(text, "{line}")?;
        }
    }
    Ok(text)
}

/// Whether a line is a negative impl, or an impl of a trait that stable Rust cannot name.
fn is_unstable(line: &str) -> bool {
    let patterns = [" Freeze ", " UnsafeUnpin ", " StructuralPartialEq ", " !"];
    line.starts_with("impl") && patterns.iter().any(|pattern| line.contains(pattern))
}

/// The item's text without the modules in its paths, which may be private. An item that a module
/// exports keeps those of its own path.
fn line(item: &PublicItem, is_export: bool) -> String {
    let tokens: Vec<_> = item.tokens().collect();
    let is_module = |at: usize| {
        // In the path of a variant's field the variant is an identifier too, but in upper case.
        matches!(tokens[at], Token::Identifier(name) if !name.starts_with(char::is_uppercase))
            && tokens.get(at + 1).is_some_and(|next| next.text() == "::")
    };
    // The first path is the item's own, so an export keeps modules until that one ends.
    let (mut line, mut at, mut keeps) = (String::new(), 0, is_export);
    while at < tokens.len() {
        if !is_module(at) {
            keeps &= !line.ends_with("::");
            line += tokens[at].text();
            at += 1;
            continue;
        }
        if keeps {
            line.extend([tokens[at].text(), "::"]);
        }
        at += 2;
    }
    line
}
