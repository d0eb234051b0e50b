//! What the GPU build takes from the variables that cargo gives a build script, and what the
//! script leaves in `OUT_DIR` for [the helper](super::helper).

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::checks::{Checks, HostSettings};
use super::library::Libraries;
use super::remap::Remap;
use super::workspace::{Package, Workspace};
use super::{Job, cargo, files, layout};

/// The variables that cargo gives to a build script, but not to rustc.
const SCRIPT_VARIABLES: [&str; 8] = [
    "CARGO_CFG_DEBUG_ASSERTIONS",
    "CARGO_CFG_FEATURE",
    "CARGO_ENCODED_RUSTFLAGS",
    "HOST",
    "PROFILE",
    "RUSTC",
    "RUSTC_LINKER",
    "TARGET",
];

const VARIABLES: &str = "dx-variables.json";
const ARTIFACTS: &str = "dx-artifacts.json";

/// Whether the host build checks for overflow, and the values of [`SCRIPT_VARIABLES`].
type Saved = (bool, BTreeMap<String, String>);

pub fn out_dir() -> Result<PathBuf> {
    Ok(variable("OUT_DIR")?.into())
}

/// Keeps what [`restore`] needs.
pub fn save(out_dir: &Path, overflow: bool) -> Result<()> {
    let values =
        SCRIPT_VARIABLES.iter().filter_map(|&name| Some((name.into(), env::var(name).ok()?)));
    let saved: Saved = (overflow, values.collect());
    files::write(&out_dir.join(VARIABLES), &serde_json::to_string(&saved)?)
}

/// Gives a child of rustc the build script's variables. It returns whether overflow is checked.
///
/// # Safety
///
/// The process must have one thread.
pub unsafe fn restore(out_dir: &Path) -> Result<bool> {
    let (overflow, values): Saved = serde_json::from_str(&files::read(&out_dir.join(VARIABLES))?)?;
    for (name, value) in values {
        // SAFETY: the caller guarantees that the process has one thread.
        unsafe { env::set_var(name, value) }
    }
    Ok(overflow)
}

/// Keeps the crates of the library's GPU build, for comparison with the host's.
pub fn save_artifacts(ptx_folder: &Path, libraries: &Libraries) -> Result<()> {
    let artifacts = serde_json::to_string(&libraries.artifacts())?;
    files::write(&ptx_folder.with_file_name(ARTIFACTS), &artifacts)
}

pub fn saved_artifacts(out_dir: &Path) -> Result<Vec<Value>> {
    Ok(serde_json::from_str(&files::read(&out_dir.join(ARTIFACTS))?)?)
}

/// The job that cargo's variables describe. `overflow` is whether the host build checks for it.
pub fn job(out_dir: &Path, overflow: bool, warn: impl Fn(&str)) -> Result<Job> {
    let package = Package {
        name: variable("CARGO_PKG_NAME")?,
        version: variable("CARGO_PKG_VERSION")?,
        folder: variable("CARGO_MANIFEST_DIR")?.into(),
    };
    let workspace = Workspace::building(&package, out_dir)?;

    let profile_folder = layout::profile_folder(out_dir, &package.name);
    let profile = match profile_folder.and_then(Path::file_name) {
        Some(name) => name.to_string_lossy().into_owned(),
        None => {
            // This is `debug` or `release`, even for a profile that only inherits from one.
            let base = variable("PROFILE")?;
            warn(&format!(
                "dx does not know the layout of this cargo's target folder, so it \
                 takes the profile for `{base}` and shares no GPU build between packages; update dx"
            ));
            base
        }
    };
    let target_folder = profile_folder.and_then(Path::parent).unwrap_or(out_dir);

    let rustflags = list("CARGO_ENCODED_RUSTFLAGS", '\x1f')?;
    let host = HostSettings {
        profile: &profile,
        overflow,
        assertions: env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some(),
        rustflags: &rustflags,
    };
    let cfgs = cargo::flag_values(&rustflags, "--cfg");
    Ok(Job {
        features: list("CARGO_CFG_FEATURE", ',')?,
        checks: Checks::of_host(&host, &workspace),
        cfgs: cfgs.iter().map(|cfg| format!("--cfg={cfg}")).collect(),
        remap: Remap::of_host(&rustflags),
        folder: target_folder.join("dx"),
        host_crates: None,
        package,
        workspace,
    })
}

pub fn variable(name: &str) -> Result<String> {
    env::var(name).with_context(|| {
        format!("`dx_build::build()` belongs in build.rs, where cargo sets {name}")
    })
}

fn list(name: &str, separator: char) -> Result<Vec<String>> {
    Ok(variable(name)?.split_terminator(separator).map(String::from).collect())
}
