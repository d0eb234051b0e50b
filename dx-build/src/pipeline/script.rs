//! The build script: reads cargo's variables, runs the GPU build, and prints cargo's directives.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use dx_ptx::pipeline::{DUMP_VARIABLE, VERIFY_VARIABLE};

use super::checks::{Checks, HostSettings};
use super::remap::Remap;
use super::watch::Inputs;
use super::workspace::{Package, Workspace};
use super::{Built, Job, cargo, embed, features, layout};

pub fn run(checks_overflow: fn() -> bool) {
    let folder = match make_ptx(checks_overflow) {
        Ok(folder) => folder,
        Err(error) => {
            for line in format!("{error:#}").trim_end().lines() {
                println!("cargo::error={line}");
            }
            None
        }
    };
    println!("cargo::rustc-env=DX_PTX_DIR={}", folder.unwrap_or_default().display());
    // The CPU backend then gets a second copy of each kernel, for AVX2.
    if matches!(env::var("OPT_LEVEL").as_deref(), Ok("2" | "3" | "s" | "z")) {
        println!("cargo::rustc-env=DX_OPTIMISED=1");
    }
}

/// The folder with the PTX, if this build needs any.
fn make_ptx(checks_overflow: fn() -> bool) -> Result<Option<PathBuf>> {
    if variable("CARGO_CFG_TARGET_ARCH")? == "nvptx64" || env::var_os("DOCS_RS").is_some() {
        return Ok(None);
    }
    let wants_ptx = env::var("DEP_DX_STD_PTX").or(env::var("DEP_DX_CUDA_STD_PTX")).ok().context(
        "a package with kernels must depend on dx-std directly, or on dx-cuda-std; add it under \
         `[dependencies]`",
    )?;
    if wants_ptx != "true" {
        return Ok(None);
    }

    let out_dir = PathBuf::from(variable("OUT_DIR")?);
    let job = job(&out_dir, checks_overflow())?;
    let Built { compiled, libraries, warnings } = job.run()?;
    let folder = out_dir.join("dx-ptx");
    embed::write(&compiled, &folder)?;

    let missed_features = features::compare(&job, &libraries)?;
    for warning in missed_features.warnings.iter().chain(&warnings) {
        println!("cargo::warning={warning}");
    }
    for manifest in &missed_features.manifests {
        println!("cargo::rerun-if-changed={}", manifest.display());
    }
    declare_inputs(&libraries.inputs, &out_dir);
    Ok(Some(folder))
}

fn declare_inputs(inputs: &Inputs, out_dir: &Path) {
    for file in &inputs.files {
        println!("cargo::rerun-if-changed={}", file.display());
    }
    let own = ["DX_LLVM", "DX_WORKSPACE", DUMP_VARIABLE, VERIFY_VARIABLE];
    for name in inputs.variables.iter().map(String::as_str).chain(own) {
        println!("cargo::rerun-if-env-changed={name}");
    }
    if let Some(package) = inputs.unknown.first() {
        println!(
            "cargo::warning=dx cannot find this cargo's record of what `{package}` depends on, so \
             every build will check the PTX and compile this package again; update dx"
        );
        // Cargo takes a file that is missing for one that has changed.
        println!("cargo::rerun-if-changed={}", out_dir.join("never-created").display());
    }
}

fn job(out_dir: &Path, overflow: bool) -> Result<Job> {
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
            println!(
                "cargo::warning=dx does not know the layout of this cargo's target folder, so it \
                 takes the profile for `{base}` and shares no GPU build between packages; update dx"
            );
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
        package,
        workspace,
    })
}

fn variable(name: &str) -> Result<String> {
    env::var(name).with_context(|| {
        format!("`dx_build::build()` belongs in build.rs, where cargo sets {name}")
    })
}

fn list(name: &str, separator: char) -> Result<Vec<String>> {
    Ok(variable(name)?.split_terminator(separator).map(String::from).collect())
}
