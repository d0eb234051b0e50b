//! Gives the crates of the GPU build the features that they have in the host build.
//!
//! Cargo gives a crate the union of what all its dependents and the command line ask for. The GPU
//! build starts at the kernels' package, so it misses what an application asks of a crate that
//! kernels call. A build script cannot see this feature unification. But rustc's command line names
//! the host build's files, and cargo's fingerprint of each records its features.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use dx_abi::table::Crate;
use serde_json::Value;
use toml::{Table, toml};

use super::cargo::{self, Field, PackageId};
use super::layout::{self, Unit};
use super::library::Library;
use super::{Job, dependencies, files, toolchain};

/// Whether a crate is one of dx's own. Their features choose backends and add types, and change no
/// result, so they are neither read nor compared.
fn is_dx(crate_name: &str) -> bool {
    ["dx_abi", "dx_std", "dx_runtime", "dx_kernels", "dx_mpi", "cuda_std"].contains(&crate_name)
}

/// The crates that the host's compilation of one target can reach.
pub struct HostCrates {
    units: Vec<Unit>,
}

impl HostCrates {
    /// Reads them from rustc's `arguments`.
    pub fn of(arguments: &[String], out_dir: &Path, package: &str) -> Result<Self> {
        let mut files = BTreeSet::new();
        for value in cargo::flag_values(arguments, "--extern") {
            let Some((_, file)) = value.split_once('=') else { continue };
            let file = PathBuf::from(file);
            if file.extension().is_some_and(|end| end == "rlib" || end == "rmeta") {
                let metadata = file.with_extension("rmeta");
                files.insert(if metadata.exists() { metadata } else { file });
            }
        }
        let mut stems = BTreeSet::new();
        for file in files {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let stem = stem.strip_prefix("lib").unwrap_or(&stem).to_owned();
            if !is_dx(stem.split('-').next().unwrap_or_default()) {
                stems.extend(used_by(&file)?);
                stems.insert(stem);
            }
        }
        let profile = layout::profile_folder(out_dir, package).unwrap_or(out_dir);
        Ok(Self { units: stems.iter().map(|stem| Unit::new(profile, stem)).collect() })
    }

    /// The [`relevant`] features that the crate of a `compiler-artifact` message has in the host
    /// build. It is `None` for one of dx's crates, and for one that the host build lacks.
    fn features(&self, job: &Job, artifact: &Value) -> Result<Option<Vec<String>>> {
        let (name, package) = (artifact["target"]["name"].text(), PackageId::of(artifact).name);
        if is_dx(name) {
            return Ok(None);
        }
        let root = artifact["target"]["src_path"].path();
        // The host build may have several versions of a crate.
        for unit in self.units.iter().filter(|it| it.crate_name == name) {
            if let Some(features) = unit.features(&package, &root, &job.workspace.root)? {
                return relevant(job, &package, features).map(Some);
            }
        }
        Ok(None)
    }

    /// The features that the host build has and these `compiler-artifact` messages lack.
    pub fn missing_in(&self, job: &Job, built: &[Value]) -> Result<Extra> {
        let mut extra = Extra::default();
        for artifact in built {
            let present = artifact["features"].texts();
            for feature in self.features(job, artifact)?.unwrap_or_default() {
                if !present.contains(&feature) {
                    extra.add(artifact, feature);
                }
            }
        }
        Ok(extra)
    }

    /// The text of a table part that lists the host's features of these crates and of the package.
    pub fn listing(&self, job: &Job, built: &[Value]) -> Result<String> {
        let line = |name: &str, version: &str, features: Vec<String>| {
            Crate { name, version, features: &features.join(","), unconfirmed_features: "" }
                .to_string()
        };
        let own = &job.package;
        let mut text = String::new();
        if !is_dx(&own.name.replace('-', "_")) {
            text += &line(&own.name, &own.version, relevant(job, &own.name, job.features.clone())?);
        }
        for artifact in built {
            let id = PackageId::of(artifact);
            text.extend(self.features(job, artifact)?.map(|all| line(&id.name, &id.version, all)));
        }
        Ok(text)
    }
}

/// The features of a path dependency that are off in the GPU build, but which cargo's command line
/// could turn on in the host build without the build script seeing it.
pub fn unconfirmed(job: &Job, library: &Library) -> Result<Vec<String>> {
    let id = &library.package_id;
    if !id.is_local() || id.name == job.package.name || is_dx(&library.crate_name) {
        return Ok(Vec::new());
    }
    let (manifest, present) =
        (files::read_toml(&library.manifest)?, library.artifact["features"].texts());
    let declared =
        manifest.get("features").and_then(toml::Value::as_table).into_iter().flat_map(Table::keys);
    relevant(job, &id.name, declared.filter(|name| !present.contains(name)).cloned().collect())
}

/// Those of a package's features that may change a kernel's result.
fn relevant(job: &Job, package: &str, mut features: Vec<String>) -> Result<Vec<String>> {
    let host_only = host_only_features(job)?;
    // `default` only stands for others, which are listed too.
    features.retain(|it| it != "default" && !host_only.contains(&format!("{package}/{it}")));
    Ok(features)
}

/// The stems of the files of every crate that a compiled crate uses, such as `glam-1f0c`.
fn used_by(file: &Path) -> Result<Vec<String>> {
    let output =
        toolchain::rustc().arg("-Zls=root").arg(file).output().context("cannot run rustc")?;
    let listing = String::from_utf8_lossy(&output.stdout);
    let Some((_, dependencies)) = listing.split_once("=External Dependencies=") else {
        let log = String::from_utf8_lossy(&output.stderr);
        bail!("rustc cannot list the dependencies of {}\n{log}", file.display());
    };
    Ok(dependencies.lines().filter_map(|line| Some(line.split(' ').nth(1)?.to_owned())).collect())
}

/// The features that a manifest declares to have no bearing on kernels, each as `package/feature`.
fn host_only_features(job: &Job) -> Result<BTreeSet<String>> {
    let own = files::read_toml(&job.package.folder.join("Cargo.toml"))?;
    let root = &job.workspace.manifest;
    let tables =
        [own.get("package"), root.get("package"), root.get("workspace")].into_iter().flatten();
    let lists = tables
        .filter_map(|it| it.get("metadata")?.get("dx")?.get("host-only-features")?.as_array());
    Ok(lists.flatten().filter_map(|feature| Some(feature.as_str()?.to_owned())).collect())
}

/// Features for the GPU build to turn on, by package and its folder.
#[derive(Clone, Default)]
pub struct Extra(BTreeMap<(PackageId, PathBuf), BTreeSet<String>>);

impl Extra {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a feature of the package that one of cargo's messages is about.
    pub fn add(&mut self, message: &Value, feature: String) {
        let package = (PackageId::of(message), cargo::package_folder(message));
        self.0.entry(package).or_default().insert(feature);
    }

    /// Adds the features of `other`, and returns whether any of them is new.
    pub fn merge(&mut self, other: Self) -> bool {
        let before = self.0.clone();
        for (package, features) in other.0 {
            self.0.entry(package).or_default().extend(features);
        }
        self.0 != before
    }

    /// The features, each as `package/feature`.
    fn names(&self) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .flat_map(|((id, _), all)| all.iter().map(move |it| format!("{}/{it}", id.name)))
    }

    /// The manifest of an empty package that asks for the features, so that cargo unifies them with
    /// those of the GPU build.
    pub fn manifest(&self) -> Table {
        let mut all = Table::new();
        for (i, ((id, folder), features)) in self.0.iter().enumerate() {
            let mut table = dependencies::exactly(id, folder);
            table.insert("default-features".into(), false.into());
            table.insert("features".into(), Vec::from_iter(features.iter().cloned()).into());
            all.insert(format!("crate-{i}"), table.into());
        }
        toml! {
            dependencies = all

            [package]
            name = "dx-host-features"
            edition = "2024"

            [lib]
            path = "../unused.rs"
        }
    }

    /// The cause and the fix, for a GPU build that fails because of these features.
    pub fn advice(&self) -> String {
        let names = Vec::from_iter(self.names());
        format!(
            "the host build turns on {self}, so the GPU build must too, or kernels could give \
             other results on the CPU backend\n\
             turn off what causes the error; or, for a feature that changes nothing that kernels \
             use, say so in Cargo.toml:\n\n    [package.metadata.dx]\n    \
             host-only-features = {names:?}\n"
        )
    }
}

impl fmt::Display for Extra {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        for ((id, _), features) in &self.0 {
            parts.extend(features.iter().map(|it| format!("the feature `{it}` of `{}`", id.name)));
        }
        f.write_str(&parts.join(", "))
    }
}
