//! Choosing packages and their features as cargo does, and compiling them for the GPU.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use dx_build::__private::{Request, TargetChoice};
use dx_ptx::Compiled;

use crate::cargo::{Package, Workspace};

#[derive(clap::Args)]
#[command(next_help_heading = "Packages, targets and features")]
pub struct Selection {
    /// A package to compile
    #[arg(short, long, value_name = "NAME")]
    package: Vec<String>,
    /// Every package of the workspace that has kernels
    #[arg(long, conflicts_with = "package")]
    workspace: bool,
    /// A package to leave out of those
    #[arg(long, value_name = "NAME", requires = "workspace")]
    exclude: Vec<String>,
    /// The package's library [default: that, or if it has no kernels, the binary that has some]
    #[arg(long, group = "target")]
    lib: bool,
    /// This binary
    #[arg(long, value_name = "NAME", group = "target")]
    bin: Option<String>,
    /// This example
    #[arg(long, value_name = "NAME", group = "target")]
    example: Option<String>,
    /// Features to turn on, with commas or spaces between them
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turns on every feature
    #[arg(long)]
    all_features: bool,
    /// Leaves the feature `default` off
    #[arg(long)]
    no_default_features: bool,
    /// The Cargo.toml to start from
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// The folder for all that is built
    #[arg(long, value_name = "DIR")]
    target_dir: Option<PathBuf>,
    /// Uses no network
    #[arg(long)]
    offline: bool,
}

/// A package that was chosen.
pub struct Chosen {
    pub name: String,
    pub target_dir: PathBuf,
    pub workspace_root: PathBuf,
    folder: PathBuf,
    pub request: Request,
}

impl Selection {
    /// The packages that the options select. With `--offline` this sets an environment variable, so
    /// it must be called before any thread is started.
    pub fn choose(&self) -> Result<Vec<Chosen>> {
        if self.offline {
            // SAFETY: each command calls this first, while the process has one thread.
            unsafe { env::set_var("CARGO_NET_OFFLINE", "true") };
        }
        let workspace = Workspace::find(Path::new("."), self.manifest_path.as_deref())?;
        let packages = self.packages(&workspace)?;
        for feature in self.features() {
            let known = packages.iter().flat_map(|package| package.features.keys());
            ensure!(
                packages.iter().any(|package| own_feature(package, feature).is_some()),
                "no chosen package has the feature `{feature}`; there are {}",
                list(known)
            );
        }
        let choose = |package: &Package| {
            let features = if self.all_features {
                package.features.keys().cloned().collect()
            } else {
                self.features().filter_map(|feature| own_feature(package, feature)).collect()
            };
            let no_default_features = self.no_default_features;
            Chosen {
                name: package.name.clone(),
                target_dir: self.target_dir.clone().unwrap_or(workspace.target_directory.clone()),
                workspace_root: workspace.workspace_root.clone(),
                folder: package.folder().into(),
                request: Request { target: self.target(), features, no_default_features },
            }
        };
        Ok(packages.into_iter().map(choose).collect())
    }

    fn target(&self) -> TargetChoice {
        match (&self.bin, &self.example) {
            (Some(name), _) => TargetChoice::Binary(name.clone()),
            (_, Some(name)) => TargetChoice::Example(name.clone()),
            _ if self.lib => TargetChoice::Library,
            _ => TargetChoice::Automatic,
        }
    }

    fn features(&self) -> impl Iterator<Item = &str> {
        self.features.iter().flat_map(|list| list.split([',', ' '])).filter(|it| !it.is_empty())
    }

    fn packages<'a>(&self, workspace: &'a Workspace) -> Result<Vec<&'a Package>> {
        let with_kernels = || workspace.packages.iter().filter(|package| package.has_kernels());
        let fix = match with_kernels().next() {
            Some(_) => format!("with -p, choose from {}", list(with_kernels().map(|it| &it.name))),
            None => "a package with kernels has dx-build under `[build-dependencies]`, \
                     which `cargo dx init` adds"
                .into(),
        };
        for name in self.package.iter().chain(&self.exclude) {
            match workspace.packages.iter().find(|package| package.is_named(name)) {
                None => bail!("the workspace has no package `{name}`; {fix}"),
                Some(package) if !package.has_kernels() && !self.workspace => {
                    bail!("`{name}` has no kernels; {fix}")
                }
                Some(_) => {}
            }
        }
        let is_among =
            |package: &Package, names: &[String]| names.iter().any(|name| package.is_named(name));
        let chosen = with_kernels().filter(|package| match &self.package[..] {
            _ if self.workspace => !is_among(package, &self.exclude),
            [] => workspace.workspace_default_members.contains(&package.id),
            names => is_among(package, names),
        });
        let chosen: Vec<_> = chosen.collect();
        ensure!(!chosen.is_empty(), "there are no kernels here; {fix}");
        let (kind, name) = match (&self.bin, &self.example) {
            (Some(name), _) => ("bin", name),
            (_, Some(name)) => ("example", name),
            _ => return Ok(chosen),
        };
        let owners = chosen.iter().filter(|package| package.target(kind, Some(name)).is_some());
        let owners = Vec::from_iter(owners.copied());
        let known = chosen.iter().flat_map(|package| package.targets(kind)).map(|it| &it.name);
        ensure!(!owners.is_empty(), "there is no `--{kind} {name}`; choose from {}", list(known));
        ensure!(owners.len() == 1, "several packages have `--{kind} {name}`; {fix}");
        Ok(owners)
    }
}

impl Chosen {
    /// Compiles the kernels, as `cargo build --release` would.
    pub fn compile(&self) -> Result<Compiled> {
        eprintln!("Compiling {} for the GPU", self.name);
        Ok(dx_build::__private::build_ptx(&self.folder, &self.request, &self.target_dir)?)
    }
}

/// The package's feature that `feature` or `package/feature` names.
fn own_feature(package: &Package, feature: &str) -> Option<String> {
    let feature = feature.strip_prefix(&format!("{}/", package.name)).unwrap_or(feature);
    package.features.contains_key(feature).then(|| feature.into())
}

/// The names in backticks for a message, sorted and without repeats.
pub fn list<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let names = std::collections::BTreeSet::from_iter(names);
    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
