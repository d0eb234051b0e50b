//! How the GPU build spells a source path, which every panic location holds as text.
//!
//! A panic must read the same on every backend, and the CPU backend's comes from the host build. So
//! embedded PTX spells each path as the host build does, and hides the builder's folders exactly
//! when the host build does. A stored file has no host build, and never names those folders.

use std::collections::BTreeSet;
use std::path::Path;

use super::cargo::{self, Field};
use super::workspace::{Package, Workspace};

pub enum Remap {
    /// With the host build's `--remap-path-prefix` rules.
    AsHost(Vec<Rule>),
    /// With cargo's `trim-paths`, which puts a package's name and version in place of its folder.
    Trimmed,
}

/// Replaces a prefix of a path.
pub struct Rule {
    pub from: String,
    pub to: String,
}

impl Remap {
    pub fn of_host(rustflags: &[String]) -> Self {
        let scopes = cargo::flag_values(rustflags, "--remap-path-scope");
        let reaches_panics = scopes.last().is_none_or(|scopes| {
            scopes.split(',').any(|scope| matches!(scope, "macro" | "object" | "all"))
        });
        if !reaches_panics {
            return Self::AsHost(Vec::new());
        }
        let values = cargo::flag_values(rustflags, "--remap-path-prefix");
        let rules = values.iter().filter_map(|value| value.rsplit_once('='));
        Self::AsHost(rules.map(|(from, to)| Rule { from: from.into(), to: to.into() }).collect())
    }

    /// The flags of every crate. Of the rules that match a path the last wins, so these go first.
    pub fn flags(&self) -> Vec<String> {
        match self {
            Self::AsHost(rules) => {
                rules.iter().map(|rule| flag(rule.from.as_ref(), &rule.to)).collect()
            }
            Self::Trimmed => Vec::new(),
        }
    }

    /// The flags of a crate of `package` that dx compiles without cargo.
    pub fn direct_flags(&self, package: &Package) -> Vec<String> {
        match self {
            Self::AsHost(_) => self.flags(),
            Self::Trimmed => vec![flag(&package.folder, &package.name)],
        }
    }

    /// The value of the profile's `trim-paths`.
    pub fn trim_paths(&self) -> &'static str {
        match self {
            Self::AsHost(_) => "none",
            Self::Trimmed => "object",
        }
    }
}

pub fn flag(from: &Path, to: &str) -> String {
    format!("--remap-path-prefix={}={to}", from.display())
}

/// The packages whose files the host build names from the root of the workspace. Cargo does that
/// for any path package below the root, which need not be a member.
pub fn relative_packages(workspace: &Workspace) -> BTreeSet<&str> {
    let mut names = BTreeSet::from_iter(workspace.member_names());
    for dependency in workspace.members.iter().flat_map(|member| member["dependencies"].items()) {
        if dependency["path"].path().starts_with(&workspace.root) {
            names.insert(dependency["name"].text());
        }
    }
    let sources = workspace.manifest.get("patch").and_then(toml::Value::as_table);
    for (key, patch) in
        sources.into_iter().flatten().filter_map(|(_, all)| all.as_table()).flatten()
    {
        let text = |field| patch.get(field).and_then(toml::Value::as_str);
        // The remapping does nothing for a path that turns out to lie elsewhere.
        if text("path").is_some() {
            names.insert(text("package").unwrap_or(key));
        }
    }
    names
}
