//! Finds features of a local helper crate that the host build may have and the GPU build lacks.
//!
//! Cargo gives a crate the union of what all its dependents ask for. The GPU build starts at the
//! kernel package, so it misses what an application asks of a helper.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::cargo::Field;
use super::library::{Libraries, Library};
use super::{Job, files};

/// These add host code or choose a backend, and by convention change no result.
const HARMLESS: &[&str] = &["default", "std", "alloc", "cpu", "cuda", "opencl"];

#[derive(Default)]
pub struct MissedFeatures {
    pub warnings: Vec<String>,
    /// The manifests that were compared, on which the warnings depend.
    pub manifests: BTreeSet<PathBuf>,
}

pub fn compare(job: &Job, libraries: &Libraries) -> Result<MissedFeatures> {
    let mut missed = MissedFeatures::default();
    let others = job.workspace.members.iter().filter(|member| member["name"] != *job.package.name);
    for member in others {
        for dependency in member["dependencies"].items() {
            let Some(helper) = helper(job, dependency, libraries) else { continue };
            missed.manifests.insert(member["manifest_path"].path());

            let table = serde_json::to_value(files::read_toml(&helper.manifest)?.get("features"))?;
            for feature in implied(&table, requested(member, dependency)) {
                // `dep:name` and `name/feature` are not features of the helper itself.
                if helper.features.contains(&feature)
                    || HARMLESS.contains(&feature.as_str())
                    || feature.contains([':', '/'])
                {
                    continue;
                }
                missed.warnings.push(format!(
                    "`{}` turns on the feature `{feature}` of `{}`, but the GPU build does not \
                     get it, so results may differ; turn it on in the manifest of `{}` too",
                    member["name"].text(),
                    dependency["name"].text(),
                    job.package.name,
                ));
            }
        }
    }
    missed.warnings.dedup();
    Ok(missed)
}

/// The GPU build of a member's path dependency, unless that is the kernel package or part of dx.
fn helper<'a>(job: &Job, dependency: &Value, libraries: &'a Libraries) -> Option<&'a Library> {
    if dependency["kind"] == "build" {
        return None;
    }
    let manifest = dependency["path"].path().join("Cargo.toml");
    libraries.all.iter().find(|library| {
        library.package_id.is_local
            && library.manifest == manifest
            && library.manifest != job.package.folder.join("Cargo.toml")
            && !matches!(&*library.crate_name, "dx_std" | "dx_runtime" | "cuda_std")
    })
}

/// What `member` asks of a dependency, directly and through its own default features.
fn requested(member: &Value, dependency: &Value) -> Vec<String> {
    let name = dependency["rename"].as_str().unwrap_or(dependency["name"].text());
    let mut features = dependency["features"].texts();
    if dependency["uses_default_features"] == true {
        features.push("default".into());
    }
    for entry in implied(&member["features"], vec!["default".into()]) {
        if let Some((package, feature)) = entry.split_once('/')
            && package.trim_end_matches('?') == name
        {
            features.push(feature.into());
        }
    }
    features
}

/// The transitive closure of these features in a `[features]` table.
fn implied(table: &Value, mut pending: Vec<String>) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    while let Some(feature) = pending.pop() {
        if !all.contains(&feature) {
            pending.extend(table[&feature].texts());
            all.insert(feature);
        }
    }
    all
}
