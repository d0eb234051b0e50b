//! `cargo dx init`.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::cargo::{self, Package, Workspace};
use crate::packages::list;
use crate::scaffold::{self, Author, Source, SourceOptions};

#[derive(clap::Args)]
pub struct Options {
    /// The member of the workspace to add dx to [default: the package of the current folder]
    #[arg(short, long, value_name = "NAME")]
    package: Option<String>,
    /// The Cargo.toml to start from
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    #[command(flatten)]
    source: SourceOptions,
}

pub fn run(options: &Options) -> Result<()> {
    let workspace = Workspace::find(Path::new("."), options.manifest_path.as_deref())
        .context("there is no package to add dx to (`cargo dx new NAME` makes one)")?;
    let package = choose(options, &workspace)?;
    let name = &package.name;
    ensure!(
        package.target("proc-macro", None).is_none(),
        "`{name}` is a procedural macro, which cannot hold kernels; choose another package"
    );
    let source = Source::choose(&options.source, Some(&workspace))?;
    let outcome = scaffold::add(&workspace, package, &source, Author::User)?;

    if outcome.changes.is_empty() {
        say!("`{name}` has all that dx needs.");
        return Ok(());
    }
    say!("Added dx to `{name}`, from {source}.\n");
    let here = env::current_dir()?;
    for change in &outcome.changes {
        let verb = if change.old.is_some() { "edited " } else { "created" };
        say!("    {verb} {}", change.file.strip_prefix(&here).unwrap_or(&change.file).display());
    }
    outcome.notes.iter().for_each(|note| eprintln!("note: {note}"));
    say!("\nA file with `#[dx_global]` kernels or `dx_fn!` closures starts with:\n");
    for name in ["dx_kernels", "dx_runtime", "dx_std"] {
        say!("    use {name}::prelude::*;");
    }
    say!("\nThen:\n");
    let verb = if package.target("bin", None).is_some() { "run" } else { "test" };
    match options.package {
        Some(_) => super::print_next_steps(&format!("cargo {verb} -p {name}")),
        None => super::print_next_steps(&format!("cargo {verb}")),
    }
    Ok(())
}

fn choose<'a>(options: &Options, workspace: &'a Workspace) -> Result<&'a Package> {
    let mut members = workspace.packages.iter();
    let fix = format!("with --package, choose from {}", list(members.clone().map(|it| &it.name)));
    if let Some(name) = &options.package {
        let named = members.find(|package| package.is_named(name));
        return named.with_context(|| format!("the workspace has no package `{name}`; {fix}"));
    }
    let manifest = cargo::nearest_manifest(options.manifest_path.as_deref())?;
    let own = members.find(|package| package.manifest_path == manifest);
    own.with_context(|| format!("{} is a workspace, and no package; {fix}", manifest.display()))
}
