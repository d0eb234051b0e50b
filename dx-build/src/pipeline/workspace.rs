//! The package with the kernels, and the workspace that is building it.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::cargo::{self, Field, Report};
use super::{files, toolchain};

pub struct Package {
    pub name: String,
    pub version: String,
    pub folder: PathBuf,
}

impl Package {
    pub fn of_member(member: &Value) -> Self {
        Self {
            name: member["name"].text().into(),
            version: member["version"].text().into(),
            folder: cargo::package_folder(member),
        }
    }

    /// Whether `folder` has a lock file that lists this package.
    fn is_locked_in(&self, folder: &Path) -> Result<bool> {
        let Some(lock) = files::read_if_present(&folder.join("Cargo.lock"))? else {
            return Ok(false);
        };
        let entry =
            [format!("name = \"{}\"", self.name), format!("version = \"{}\"", self.version)];
        Ok(lock.lines().zip(lock.lines().skip(1)).any(|(name, version)| entry == [name, version]))
    }
}

pub struct Workspace {
    pub root: PathBuf,
    pub manifest: toml::Table,
    /// As `cargo metadata` describes them.
    pub members: Vec<Value>,
}

impl Workspace {
    /// The workspace whose build runs the build script of `package`. Cargo does not say which it
    /// is, and for a package from a registry it is not the package's own. So the likely folders
    /// are searched for a lock file that lists the package.
    pub fn building(package: &Package, out_dir: &Path) -> Result<Self> {
        if let Some(root) = toolchain::path_variable("DX_WORKSPACE")? {
            if !package.is_locked_in(&root)? {
                let (root, name) = (root.display(), &package.name);
                bail!("DX_WORKSPACE is {root}, which has no Cargo.lock that lists `{name}`");
            }
            return Self::around(&root);
        }
        // `PWD` is only a hint at where cargo was started, so a relative one is passed over.
        let started_in = env::var_os("PWD").map(PathBuf::from).filter(|path| path.is_absolute());
        let mut starts = [Some(out_dir), started_in.as_deref(), Some(&package.folder)];
        // A target folder that the user has named may lie in another workspace, and serve both.
        if env::var_os("CARGO_TARGET_DIR").is_some() {
            starts.swap(0, 1);
        }
        for folder in starts.into_iter().flatten().flat_map(Path::ancestors) {
            // To skip an unreadable lock file could mean building other versions than the host's.
            let is_locked = package.is_locked_in(folder);
            if is_locked.context("cannot find the workspace; set DX_WORKSPACE to its root")? {
                return Self::around(folder);
            }
        }
        Self::around(&package.folder)
    }

    /// The workspace of the manifest in `folder`.
    pub fn around(folder: &Path) -> Result<Self> {
        let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
        // With `--manifest-path`, cargo's paths keep any symbolic link that the host build's have.
        let manifest = std::path::absolute(folder)?.join("Cargo.toml");
        let report = Report::of(
            cargo::command(folder).args(arguments).arg("--manifest-path").arg(manifest),
        )?;
        let Some(metadata) = report.messages.first() else {
            bail!("cannot read the workspace at {}\n{}", folder.display(), report.failure());
        };
        let root = metadata["workspace_root"].path();
        let manifest = files::read_toml(&root.join("Cargo.toml"))?;
        Ok(Self { root, manifest, members: metadata["packages"].items().to_vec() })
    }

    /// The member whose manifest is in `folder`.
    pub fn member_in(&self, folder: &Path) -> Result<&Value> {
        let resolve = |path: &Path| {
            path.canonicalize().with_context(|| format!("cannot read {}", path.display()))
        };
        let wanted = resolve(folder)?;
        for member in &self.members {
            if resolve(&Package::of_member(member).folder)? == wanted {
                return Ok(member);
            }
        }
        bail!("{} is not a package", folder.display())
    }

    /// What `cargo metadata` says of `package`, if that is a member.
    pub fn member(&self, package: &Package) -> Option<&Value> {
        self.member_in(&package.folder).ok()
    }

    pub fn member_names(&self) -> impl Iterator<Item = &str> {
        self.members.iter().map(|member| member["name"].text())
    }
}
