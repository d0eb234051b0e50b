//! The dependencies of the inner workspace's package, and which of its crates a target may name.

use std::path::Path;

use serde_json::Value;
use toml::{Table, toml};

use super::Job;
use super::cargo::{Field, PackageId};
use super::library::{Goal, Libraries, Library};
use super::target;

/// The tables of dependencies and features.
pub fn tables(job: &Job, goal: Goal<'_>) -> Table {
    let mut tables = Table::new();
    let mut has_library = true;
    if let Goal::ForTarget { package, .. } = goal {
        // The inner package stands in for the user's, so cargo resolves the same crates and features.
        for dependency in package["dependencies"].items() {
            let mut table = &mut tables;
            if let Some(platform) = dependency["target"].as_str() {
                table = inner(inner(table, "target"), platform);
            }
            let table = inner(table, table_name(dependency));
            table.insert(key(dependency).to_owned(), declaration(dependency).into());
        }
        let features = package["features"].as_object().into_iter().flatten();
        let features = features.map(|(name, implied)| (name.clone(), implied.texts().into()));
        tables.insert("features".into(), Table::from_iter(features).into());
        has_library = target::library_root(package).is_some();
    }
    if has_library {
        let (name, features) = (job.package.name.as_str(), job.features.clone());
        let path = job.package.folder.display().to_string();
        let own = toml! {
            package = name
            path = path
            default-features = false
            features = features
        };
        inner(&mut tables, "dependencies").insert(name.to_owned(), own.into());
    }
    let host_features = toml! { path = "host-features" };
    inner(&mut tables, "dependencies").insert("dx-host-features".to_owned(), host_features.into());
    tables
}

fn inner<'a>(table: &'a mut Table, key: &str) -> &'a mut Table {
    table
        .entry(key)
        .or_insert(Table::new().into())
        .as_table_mut()
        .expect("only tables have this key")
}

/// The name of the manifest's table that lists a dependency.
pub fn table_name(dependency: &Value) -> &'static str {
    match dependency["kind"].as_str() {
        Some("dev") => "dev-dependencies",
        Some("build") => "build-dependencies",
        _ => "dependencies",
    }
}

/// The name under which the manifest lists a dependency.
pub fn key(dependency: &Value) -> &str {
    dependency["rename"].as_str().unwrap_or(dependency["name"].text())
}

/// A dependency as a manifest has it, from what `cargo metadata` says.
fn declaration(dependency: &Value) -> Table {
    let mut table = Table::new();
    let mut set = |key: &str, value: toml::Value| table.insert(key.to_owned(), value);
    set("features", dependency["features"].texts().into());
    set("default-features", (dependency["uses_default_features"] == true).into());
    set("optional", (dependency["optional"] == true).into());
    if dependency["rename"].is_string() {
        set("package", dependency["name"].text().into());
    }
    if let Some(path) = dependency["path"].as_str() {
        set("path", path.into());
    } else if let Some(url) = dependency["source"].text().strip_prefix("git+") {
        git(url).into_iter().for_each(|(key, value)| drop(set(key, value.into())));
    } else {
        set("version", dependency["req"].text().into());
        if let Some(index) = dependency["registry"].as_str() {
            set("registry-index", index.into());
        }
    }
    table
}

/// A dependency on just this package, which lies in `folder`.
pub fn exactly(id: &PackageId, folder: &Path) -> Table {
    let mut keys = vec![("package", id.name.clone())];
    if id.is_local() {
        keys.push(("path", folder.display().to_string()));
    } else if let Some(url) = id.source.strip_prefix("git+") {
        keys.extend(git(url));
    } else {
        let index = id.source.strip_prefix("registry+").unwrap_or(&id.source);
        keys.extend([
            ("version", format!("={}", id.version)),
            ("registry-index", index.to_owned()),
        ]);
    }
    keys.into_iter().map(|(key, value)| (key.to_owned(), value.into())).collect()
}

/// The keys for a source such as `https://example.org/demo?branch=next`.
fn git(url: &str) -> Vec<(&str, String)> {
    let (url, reference) = url.split_once('?').unwrap_or((url, ""));
    let reference = reference.split_once('=').map(|(kind, name)| (kind, name.replace("%2F", "/")));
    [("git", url.to_owned())].into_iter().chain(reference).collect()
}

/// The `--extern` flags of a target of `package`, for the dependencies that compiled.
pub fn extern_flags(package: &Value, dev_dependencies: bool, libraries: &Libraries) -> Vec<String> {
    let mut flags = Vec::new();
    for dependency in package["dependencies"].items() {
        let is_visible =
            dependency["kind"].is_null() || dev_dependencies && dependency["kind"] == "dev";
        if is_visible && let Some(library) = resolved(dependency, libraries) {
            let renamed = dependency["rename"].as_str().map(|name| name.replace('-', "_"));
            flags.extend(library.extern_flags(renamed.as_ref().unwrap_or(&library.crate_name)));
        }
    }
    flags
}

fn resolved<'a>(dependency: &Value, libraries: &'a Libraries) -> Option<&'a Library> {
    let all = libraries.all.iter().chain(&libraries.macros);
    let mut candidates = all.filter(|library| dependency["name"] == *library.package_id.name);
    if let Some(path) = dependency["path"].as_str() {
        return candidates.find(|library| library.manifest.parent() == Some(path.as_ref()));
    }
    // Cargo picks the newest of the locked versions that fit. A git dependency has the requirement
    // `*`, which no pre-release matches.
    let requirement = semver::VersionReq::parse(dependency["req"].text()).ok()?;
    let versioned = candidates.filter_map(|it| Some((it.package_id.version.parse().ok()?, it)));
    let fitting = versioned
        .filter(|(version, _)| requirement.comparators.is_empty() || requirement.matches(version));
    fitting.max_by(|(a, _), (b, _)| a.cmp(b)).map(|(_, library)| library)
}
