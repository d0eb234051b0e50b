//! The dependencies of the inner workspace's package, and which of its crates a target may name.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use toml::{Table, toml};

use super::cargo::{Field, PackageId};
use super::inner_cargo::Goal;
use super::library::{Libraries, Library};
use super::workspace::Package;
use super::{Job, files, manifest};

/// The inner manifest's tables of dependencies and features.
pub fn tables(job: &Job, goal: Goal<'_>) -> Table {
    let mut tables = Table::new();
    let (mut has_library, mut folder) = (true, job.package.folder.clone());
    if let Goal::ForTarget { package, .. } = goal {
        // The inner package copies the user's tables, so cargo resolves the same crates and
        // features.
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
        // No other target can use a library that is only a `cdylib`.
        let mut kinds = package["targets"].items().iter().flat_map(|target| target["kind"].items());
        has_library = kinds.any(|kind| kind == "lib" || kind == "rlib");
        // The two paths may differ by a symbolic link. The library's path dependencies must be
        // spelt as the copies above are, or cargo would take them for other packages.
        folder = Package::of_member(package).folder;
    }
    if has_library {
        let (name, features) = (job.package.name.as_str(), job.features.clone());
        let path = folder.display().to_string();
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

/// The table under `key`, which is created if it is missing.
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
        for (key, value) in git(url) {
            set(key, value.into());
        }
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
pub fn extern_flags(
    job: &Job,
    package: &Value,
    dev_dependencies: bool,
    libraries: &Libraries,
) -> Result<Vec<String>> {
    // Cargo has recorded which version and source it chose for each dependency.
    let lock = files::read_toml(&job.folder.join("workspace/Cargo.lock"))?;
    let edges = locked_dependencies(&lock, manifest::PACKAGE);
    let mut flags = Vec::new();
    for dependency in package["dependencies"].items() {
        let is_visible =
            dependency["kind"].is_null() || dev_dependencies && dependency["kind"] == "dev";
        if is_visible && let Some(library) = resolved(dependency, &edges, libraries) {
            let renamed = dependency["rename"].as_str().map(|name| name.replace('-', "_"));
            flags.extend(library.extern_flags(renamed.as_ref().unwrap_or(&library.crate_name)));
        }
    }
    Ok(flags)
}

/// The lock file's entries for the dependencies of the packages called `name`. Each is `name`,
/// `name version` or `name version (source)`, whichever is the shortest that is unambiguous.
pub fn locked_dependencies<'a>(lock: &'a Table, name: &str) -> Vec<&'a str> {
    let packages = lock.get("package").and_then(toml::Value::as_array).into_iter().flatten();
    let named = packages.filter(|it| it.get("name").and_then(toml::Value::as_str) == Some(name));
    let entries = named.filter_map(|package| package.get("dependencies")?.as_array()).flatten();
    entries.filter_map(toml::Value::as_str).collect()
}

/// The library that cargo chose for `dependency`, if it compiled. `edges` are the inner package's
/// [`locked_dependencies`].
fn resolved<'a>(
    dependency: &Value,
    edges: &[&str],
    libraries: &'a Libraries,
) -> Option<&'a Library> {
    let all = libraries.all.iter().chain(&libraries.macros);
    let mut candidates = all.filter(|library| dependency["name"] == *library.package_id.name);
    if let Some(path) = dependency["path"].as_str() {
        return candidates.find(|library| library.manifest.parent() == Some(path.as_ref()));
    }
    let is_chosen = |library: &&Library| {
        let PackageId { name, version, source } = &library.package_id;
        let (short, long) = (format!("{name} {version}"), format!("{name} {version} ({source})"));
        edges.iter().any(|edge| [name, &short, &long].iter().any(|it| it == edge))
    };
    // A package may depend on two versions of a crate, under two names. A git dependency has the
    // requirement `*`, which no pre-release matches.
    let requirement = semver::VersionReq::parse(dependency["req"].text()).ok()?;
    let is_git = dependency["source"].text().starts_with("git+");
    let fits = |library: &&Library| {
        library.package_id.version.parse().is_ok_and(|it| requirement.matches(&it))
    };
    let mut chosen = Vec::from_iter(candidates.filter(is_chosen));
    if chosen.len() > 1 {
        chosen.retain(|it| {
            it.package_id.source.starts_with("git+") == is_git && (is_git || fits(it))
        });
    }
    chosen.pop()
}
