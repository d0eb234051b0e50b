//! The manifest through which cargo builds the user's library and dependencies for the GPU.
//!
//! It makes a workspace of its own, so that the user's is neither read for profiles nor written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use toml::{Table, Value, toml};

use super::inner_cargo::Goal;
use super::ported::Ported;
use super::{Job, dependencies, remap};

pub const PACKAGE: &str = "dx-gpu-build";
pub const PROFILE: &str = "dx";

/// Turns on inline PTX, which stable Rust has no way to ask for.
pub const ALLOW_ASM: &str = "-Zcrate-attr=feature(asm_experimental_arch)";

/// Gives a crate's listed instances their entries. Dependencies do not get it, so a library's
/// kernels are not compiled again for each edit of a crate that uses it.
pub const ENTRIES: &str = "--cfg=dx_entries";

/// The text of the manifest. `own_asm` names the packages that turn inline PTX on themselves. They
/// do not get [`ALLOW_ASM`], because rustc refuses a feature that is turned on twice.
pub fn text(job: &Job, goal: Goal<'_>, own_asm: &BTreeSet<String>, ported: &Ported) -> String {
    let (overflow, assertions) = (job.checks.overflow.default, job.checks.assertions.default);
    let packages = Table::from_iter(exceptions(job, own_asm, ported));
    let rustflags = [job.remap.flags(), vec![ALLOW_ASM.to_owned()]].concat();
    let trim_paths = job.remap.trim_paths();
    let mut manifest = toml! {
        cargo-features = ["profile-rustflags", "trim-paths"]

        [workspace]

        [package]
        name = PACKAGE
        edition = "2024"

        [lib]
        path = "unused.rs"

        [[example]]
        name = "with-dev-dependencies"
        path = "unused.rs"
        crate-type = ["lib"]

        [profile.dx]
        inherits = "release"
        opt-level = 3
        debug = "line-tables-only"
        lto = "fat"
        codegen-units = 1
        panic = "abort"
        strip = false
        overflow-checks = overflow
        debug-assertions = assertions
        rustflags = rustflags
        trim-paths = trim_paths
        package = packages

        // The same in every profile, so that macros and build scripts are compiled once.
        [profile.dx.build-override]
        opt-level = 0
        codegen-units = 16
        debug = false
        overflow-checks = false
        debug-assertions = false
        rustflags = []
        trim-paths = "none"
    };
    manifest.extend(dependencies::tables(job, goal));
    manifest.extend(patches(&job.workspace.manifest, &job.workspace.root));
    manifest.to_string()
}

/// The profile's table for each package that is built differently from the rest.
fn exceptions(
    job: &Job,
    own_asm: &BTreeSet<String>,
    ported: &Ported,
) -> impl Iterator<Item = (String, Value)> {
    let relative = remap::relative_packages(&job.workspace);
    let from_root = remap::flag(&job.workspace.root, "");
    let host_rules = job.remap.flags();

    let mut tables = BTreeMap::<String, Table>::new();
    let own = job.package.name.as_str();
    let others = own_asm.iter().chain(ported.flags.keys()).map(String::as_str);
    for name in relative.iter().copied().chain(others).chain([own]) {
        let flags = [
            (!own_asm.contains(name)).then_some(ALLOW_ASM),
            relative.contains(name).then_some(&from_root),
            (name == own).then_some(ENTRIES),
        ];
        let more = ported.flags.get(name).into_iter().flatten().map(String::as_str);
        let common = host_rules.iter().map(String::as_str);
        let flags: Vec<_> = common.chain(flags.into_iter().flatten()).chain(more).collect();
        tables.entry(name.into()).or_default().insert("rustflags".into(), flags.into());
    }
    let checks = &job.checks;
    for (key, switch) in
        [("overflow-checks", &checks.overflow), ("debug-assertions", &checks.assertions)]
    {
        for (name, &on) in &switch.overrides {
            tables.entry(name.clone()).or_default().insert(key.into(), on.into());
        }
    }
    tables.into_iter().map(|(name, table)| (name, table.into()))
}

/// The `[patch]` and `[replace]` tables of the manifest in the folder `root`, for use elsewhere.
pub fn patches(manifest: &Table, root: &Path) -> Table {
    let mut tables = manifest.clone();
    tables.retain(|key, _| key == "patch" || key == "replace");
    anchor_paths(&mut tables, root);
    tables
}

fn anchor_paths(table: &mut Table, root: &Path) {
    for (key, value) in table {
        match value {
            Value::String(path) if key == "path" => *path = root.join(&path).display().to_string(),
            Value::Table(inner) => anchor_paths(inner, root),
            _ => {}
        }
    }
}
