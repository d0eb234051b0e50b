//! Traces a crate that does not compile for the GPU back to a line of the user's manifest.

use std::collections::BTreeSet;

use serde_json::Value;

use super::cargo::{Field, PackageId, Report};
use super::{Job, dependencies, diagnose, files};

const HOST_ONLY: &str = "target.'cfg(not(target_arch = \"nvptx64\"))'";

/// One of the package's own dependencies that is, or needs, a crate that failed.
pub struct Blamed {
    /// As `cargo metadata` describes it.
    dependency: Value,
    /// The name of the package that failed.
    failed: String,
}

impl Blamed {
    /// Whether rustc's errors name this dependency, as they do when its crate is missing.
    pub fn is_named_in(&self, errors: &str) -> bool {
        errors.contains(&format!("`{}`", dependencies::key(&self.dependency).replace('-', "_")))
    }
}

/// The package's direct dependencies that failed in `report`, or need a crate that did.
pub fn failed_dependencies(job: &Job, report: &Report) -> Vec<Blamed> {
    let mut failed = BTreeSet::from_iter(diagnose::errors(report).map(|it| PackageId::of(it).name));
    // A build script that fails is only in cargo's log.
    let scripts = report.log.split("failed to run custom build command for `").skip(1);
    failed.extend(scripts.filter_map(|rest| Some(rest.split_once(' ')?.0.to_owned())));
    failed.remove(&job.package.name);

    // A missing lock file or package only makes the message less helpful, so neither is an error.
    let lock = files::read_toml(&job.folder.join("workspace/Cargo.lock")).unwrap_or_default();
    let Some(package) = job.workspace.member(&job.package) else { return Vec::new() };
    let built = report
        .with_reason("compiler-artifact")
        .filter(|it| it["target"]["kind"][0] != "custom-build");
    let built = BTreeSet::from_iter(built.map(|artifact| PackageId::of(artifact).name));

    let mut blamed = Vec::new();
    for dependency in package["dependencies"].items() {
        let name = dependency["name"].text();
        let is_host_only =
            dependency["kind"] == "build" || dependency["target"].text().contains("nvptx64");
        // The lock file also lists the dependencies of other platforms. So a crate that was built
        // is not blamed, even if the lock file says that it needs one that failed.
        if !is_host_only
            && (failed.contains(name) || !built.contains(name))
            && let Some(failed) = reachable(&lock, name).intersection(&failed).next()
        {
            blamed.push(Blamed { dependency: dependency.clone(), failed: failed.clone() });
        }
    }
    blamed
}

/// The names of a locked package and of all that it depends on.
fn reachable(lock: &toml::Table, start: &str) -> BTreeSet<String> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(name) = pending.pop() {
        if !reached.insert(name.to_owned()) {
            continue;
        }
        let entries = dependencies::locked_dependencies(lock, name);
        pending.extend(entries.into_iter().filter_map(|entry| entry.split(' ').next()));
    }
    reached
}

/// The message that names the blamed dependencies, with the manifest lines that make them
/// host-only.
pub fn explain(job: &Job, blamed: &[Blamed], report: &Report) -> String {
    let mut text = String::new();
    let manifest = files::read_toml(&job.package.folder.join("Cargo.toml")).unwrap_or_default();
    let (mut lines, mut last_table) = (String::new(), "");
    for Blamed { dependency, failed } in blamed {
        let (key, table) = (dependencies::key(dependency), dependencies::table_name(dependency));
        text += &format!("the dependency `{key}` does not compile for the GPU");
        if dependency["name"] != **failed {
            text += &format!(", because it needs `{failed}`");
        }
        text += "\n";
        if table != last_table {
            last_table = table;
            lines += &format!("    [{HOST_ONLY}.{table}]\n");
        }
        let written = manifest.get(table).and_then(|table| table.get(key)).cloned();
        lines += &format!("    {key} = {}\n", written.unwrap_or(dependency["req"].text().into()));
    }
    let first_error =
        diagnose::errors(report).next().map(|it| it["message"]["rendered"].text().to_owned());
    format!(
        "{text}if no kernel uses that, move it in Cargo.toml to\n\n{lines}\n\
         and put `#[dx_host]` on the items that use it. If those are many, move the kernels and \
         closures to a crate of their own instead, with `cargo dx new`\n\
         the first error was:\n{}",
        first_error.unwrap_or_else(|| report.failure())
    )
}
