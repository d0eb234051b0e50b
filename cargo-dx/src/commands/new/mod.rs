//! `cargo dx new`.

mod name;
mod python;

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use crate::cargo::{self, Workspace};
use crate::files;
use crate::scaffold::{self, Author, Outcome, Source, SourceOptions, Template};

#[derive(clap::Args)]
pub struct Options {
    /// The new folder, whose last part names the package
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// Makes a Python package whose functions take the arrays of NumPy, PyTorch and CuPy
    #[arg(long)]
    python: bool,
    #[command(flatten)]
    source: SourceOptions,
}

pub fn run(options: &Options) -> Result<()> {
    let (folder, shown) = (resolve(&options.folder)?, options.folder.display());
    let is_empty = folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    ensure!(
        is_empty || folder.symlink_metadata().is_err(),
        "{shown} exists, and is not an empty folder; choose another name"
    );
    let name = name::of(&folder)?;
    let template = if options.python { Template::Python } else { Template::Program };
    if template == Template::Python {
        python::check_name(name)?;
    }
    let around = workspace_around(&folder);
    let source = Source::choose(&options.source, around.as_ref())?;
    let mut members = around.iter().flat_map(|workspace| &workspace.packages);
    ensure!(
        !members.any(|it| it.name == name),
        "this workspace has a `{name}`; choose another name"
    );

    // `cargo new` refuses keywords and its own names, adds the package to any workspace around it,
    // and starts a repository.
    let mut start = cargo::command();
    start.arg(if is_empty { "init" } else { "new" });
    start.arg(if template == Template::Python { "--lib" } else { "--bin" }).arg(&folder);
    // Cargo's `help:` lines advise options that `cargo dx new` lacks.
    cargo::output(&mut start)
        .map_err(|error| anyhow!("{}", error.to_string().split("\nhelp:").next().unwrap_or("")))?;
    match template {
        Template::Program => write_program(&folder)?,
        Template::Python => python::write_files(&folder, name)?,
    }
    let outcome = add_dx(&folder, &source, template).with_context(|| {
        format!("{shown} was made without dx; fix the following, and run `cargo dx init` in it")
    })?;

    say!("Created `{name}` in {shown}, with dx from {source}.");
    for change in outcome.changes.iter().filter(|change| !change.file.starts_with(&folder)) {
        say!("Its workspace has a change in {}.", change.file.display());
    }
    outcome.notes.iter().for_each(|note| eprintln!("note: {note}"));
    say!("\n    cd {}", quoted(&shown.to_string()));
    match template {
        Template::Program => super::print_next_steps("cargo run"),
        Template::Python => python::print_next_steps(),
    }
    Ok(())
}

fn write_program(folder: &Path) -> Result<()> {
    files::write(&folder.join("src/main.rs"), include_str!("../../../template/main.rs"))?;
    files::write(&folder.join(".gitignore"), include_str!("../../../template/gitignore"))
}

/// The absolute path, with no links or dots in the part that exists.
fn resolve(given: &Path) -> Result<PathBuf> {
    let given = path::absolute(given)?;
    let real = |above: &Path| Some((above.canonicalize().ok()?, given.strip_prefix(above).ok()?));
    let (above, rest) = given.ancestors().find_map(real).context("the current folder is gone")?;
    ensure!(!rest.iter().any(|part| part == ".."), "{} does not exist", given.display());
    Ok(above.iter().chain(rest).collect())
}

/// The workspace that a package in `folder` would join.
fn workspace_around(folder: &Path) -> Option<Workspace> {
    let existing = folder.ancestors().find(|above| above.is_dir())?;
    let workspace = Workspace::find(existing, None).ok()?;
    // Cargo describes a lone package as a workspace too.
    let manifest: toml::Table = files::read(&workspace.manifest()).ok()?.parse().ok()?;
    manifest.contains_key("workspace").then_some(workspace)
}

fn add_dx(folder: &Path, source: &Source, template: Template) -> Result<Outcome> {
    let workspace = Workspace::find(folder, None)?;
    let package = workspace.packages.iter().find(|package| package.folder() == folder);
    let package = package.context("cargo does not list the package")?;
    scaffold::add(&workspace, package, source, Author::Tool(template))
}

/// The path as a shell needs it, in quotes if it has a special character.
fn quoted(path: &str) -> String {
    if path.chars().all(|it| it.is_alphanumeric() || "_-./".contains(it)) {
        return path.into();
    }
    format!("'{}'", path.replace('\'', r"'\''"))
}
