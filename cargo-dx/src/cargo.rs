//! Running cargo and rustc, and reading `cargo metadata`.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

pub fn command() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.arg("--color=never");
    cargo
}

pub fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}

/// A program's standard output. If it fails, the error is its standard error after any `error:`.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        match log.split_once("error: ").map_or(&*log, |(_, cause)| cause).trim() {
            "" => bail!("{program} failed ({})", output.status),
            cause => bail!("{cause}"),
        }
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// The given manifest as cargo spells it, or else the first at or above the current folder.
pub fn nearest_manifest(given: Option<&Path>) -> Result<PathBuf> {
    let mut cargo = command();
    cargo.args(["locate-project", "--message-format=plain"]);
    if let Some(manifest) = given {
        cargo.arg("--manifest-path").arg(manifest);
    }
    Ok(output(&mut cargo)?.trim_end_matches(['\r', '\n']).into())
}

#[derive(Deserialize)]
pub struct Workspace {
    pub workspace_root: PathBuf,
    pub target_directory: PathBuf,
    pub packages: Vec<Package>,
    /// The ids of the packages that cargo builds when none is named.
    pub workspace_default_members: Vec<String>,
}

#[derive(Deserialize)]
pub struct Package {
    pub id: String,
    pub name: String,
    pub version: String,
    pub manifest_path: PathBuf,
    pub features: BTreeMap<String, Vec<String>>,
    pub dependencies: Vec<Dependency>,
    pub rust_version: Option<String>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
pub struct Target {
    pub name: String,
    kind: Vec<String>,
    pub src_path: PathBuf,
}

#[derive(Deserialize)]
pub struct Dependency {
    name: String,
    rename: Option<String>,
    /// Cargo gives `null` for a normal dependency.
    kind: Option<DependencyKind>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DependencyKind {
    Normal,
    Dev,
    Build,
}

impl DependencyKind {
    /// The manifest's table for dependencies of this kind.
    pub fn table(self) -> &'static str {
        match self {
            Self::Normal => "dependencies",
            Self::Dev => "dev-dependencies",
            Self::Build => "build-dependencies",
        }
    }
}

impl Workspace {
    /// The workspace of `manifest`, or else the one that cargo finds from `folder`.
    pub fn find(folder: &Path, manifest: Option<&Path>) -> Result<Self> {
        let mut cargo = command();
        cargo.current_dir(folder).args(["metadata", "--no-deps", "--format-version=1"]);
        if let Some(manifest) = manifest {
            cargo.arg("--manifest-path").arg(manifest);
        }
        serde_json::from_str(&output(&mut cargo)?).context("cannot read cargo's metadata")
    }

    pub fn manifest(&self) -> PathBuf {
        self.workspace_root.join("Cargo.toml")
    }
}

impl Package {
    pub fn folder(&self) -> &Path {
        self.manifest_path.parent().expect("a manifest is in a folder")
    }

    /// Whether cargo's `--package` would take this text for it.
    pub fn is_named(&self, name: &str) -> bool {
        name == self.name || name == format!("{}@{}", self.name, self.version)
    }

    pub fn dependency(&self, name: &str, kind: DependencyKind) -> Option<&Dependency> {
        let mut named = self.dependencies.iter().filter(|it| it.name == name);
        named.find(|it| it.kind.unwrap_or(DependencyKind::Normal) == kind)
    }

    /// Its targets of a kind such as `bin`.
    pub fn targets(&self, kind: &str) -> impl Iterator<Item = &Target> {
        self.targets.iter().filter(move |target| target.kind.iter().any(|its| its == kind))
    }

    /// Its first target of a kind, or the one with that name.
    pub fn target(&self, kind: &str, name: Option<&str>) -> Option<&Target> {
        self.targets(kind).find(|target| name.is_none_or(|name| target.name == name))
    }

    pub fn has_kernels(&self) -> bool {
        self.dependency("dx-build", DependencyKind::Build).is_some()
    }
}

impl Dependency {
    /// The name under which the manifest lists it.
    pub fn key(&self) -> &str {
        self.rename.as_deref().unwrap_or(&self.name)
    }
}
