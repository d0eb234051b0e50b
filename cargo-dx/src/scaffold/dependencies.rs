//! dx's crates, and the features that choose its backends.

use anyhow::{Result, ensure};
use toml_edit::{InlineTable, Item};

use super::source::{self, Source};
use super::{BUILD, LIBRARIES, Scaffold};
use crate::cargo::DependencyKind;

/// The root manifest's table of the dependencies that members can inherit.
const SHARED: [&str; 2] = ["workspace", "dependencies"];

impl Scaffold<'_> {
    /// Adds dx's crates and the backends' features, and returns the build script's name for
    /// dx-build.
    pub(super) fn add_dependencies(&mut self, source: &Source) -> Result<String> {
        let had_runtime = self.package.dependency("dx-runtime", DependencyKind::Normal).is_some();
        for name in LIBRARIES {
            let key = self.add_dependency(name, DependencyKind::Normal, source)?;
            if name == "dx-runtime" {
                if !had_runtime {
                    self.add_cpu_feature(&key);
                }
                self.add_feature("opencl", &key);
                self.add_feature("cuda", &key);
            }
        }
        Ok(self.add_dependency(BUILD, DependencyKind::Build, source)?.replace('-', "_"))
    }

    /// Adds a dependency that is missing. It returns its key, which differs from `name` if the user
    /// has renamed it.
    fn add_dependency(
        &mut self,
        name: &str,
        kind: DependencyKind,
        source: &Source,
    ) -> Result<String> {
        if let Some(present) = self.package.dependency(name, kind) {
            return Ok(present.key().to_owned());
        }
        let table = kind.table();
        // Editions before 2024 allow `build_dependencies`, and cargo reads only one of the two.
        let older = table.replace('-', "_");
        let table = if self.manifest.get(&[&older]).is_some() { &older } else { table };
        self.declare(name, &[table], source)
    }

    /// Adds one of dx's crates to a table of the package's manifest, and gives its key.
    pub(super) fn declare(
        &mut self,
        name: &str,
        table: &[&str],
        source: &Source,
    ) -> Result<String> {
        let is_taken = |table: Option<&Item>| table.is_some_and(|table| table.get(name).is_some());
        let taken = format!("the key `{name}` stands for another package; rename that dependency");
        ensure!(!is_taken(self.manifest.get(table)), "{taken}");

        let Some(shared) = self.root().get(&SHARED) else {
            let entry = declaration(name, source.keys(name, self.package.folder())?);
            self.manifest.insert(table, name, entry);
            return Ok(name.to_owned());
        };
        let known = source::entries(shared).find(|entry| entry.package == name);
        let key = match known {
            Some(entry) => entry.key.to_owned(),
            None => {
                ensure!(!is_taken(Some(shared)), "{taken}");
                let entry = declaration(name, source.keys(name, &self.workspace.workspace_root)?);
                self.root().insert(&SHARED, name, entry);
                name.to_owned()
            }
        };
        self.manifest.insert(table, &key, InlineTable::from_iter([("workspace", true)]));
        Ok(key)
    }

    fn add_cpu_feature(&mut self, runtime: &str) {
        // If the package has a `cpu` of its own, `default` must not turn on whatever that does.
        let is_taken = self.package.features.contains_key("cpu");
        let implied = if is_taken { format!("{runtime}/cpu") } else { "cpu".to_owned() };
        self.manifest.imply("default", &implied);
        self.add_feature("cpu", runtime);
    }

    fn add_feature(&mut self, backend: &str, runtime: &str) {
        let known = self.package.features.get(backend).into_iter().flatten();
        if known.clone().any(|implied| *implied == format!("{runtime}?/{backend}")) {
            return;
        }
        // An optional dependency of this name is a feature too, until one is declared in its place.
        for implied in known {
            self.manifest.imply(backend, implied);
        }
        self.manifest.imply(backend, &format!("{runtime}/{backend}"));
    }
}

/// dx-runtime gets no default features. The package's own feature `cpu` turns that backend on, so
/// that a build can leave it out.
fn declaration(name: &str, mut keys: InlineTable) -> InlineTable {
    if name == "dx-runtime" {
        keys.insert("default-features", false.into());
    }
    keys
}
