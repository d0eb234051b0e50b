//! The library that the feature `cuda` links with.
//!
//! dx looks up the driver's calls at run time. But cust, which gives their types, does not build
//! unless it finds a folder like a toolkit's, and then asks the linker for `libcuda`. An empty
//! stand-in satisfies both.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use toml::Table;

use crate::cargo;
use crate::changes::{self, Changes};

pub const VARIABLE: &str = "CUDA_LIBRARY_PATH";
const STAND_IN: &str = "cuda/lib64/libcuda.so";

/// Has cargo find the stand-in whenever it runs in or below `root`, and gives the two files.
pub fn add(root: &Path, changes: &mut Changes) -> Result<[PathBuf; 2]> {
    let folder = root.join(".cargo");
    let (config, library) = (config_file(&folder), folder.join(STAND_IN));
    let old = changes::read_if_present(&config)?.unwrap_or_default();
    let setting = include_str!("../template/config.toml");
    let is_set = read_setting(&config).is_some_and(|value| value == folder.join("cuda"));
    let added = match &*old {
        _ if is_set => String::new(),
        "" => setting.into(),
        _ => format!("\n{setting}"),
    };
    let new = old + &added;
    new.parse::<Table>().ok().with_context(|| {
        let config = config.display();
        format!("{config} is malformed, or cannot take this beside its own `env`:\n\n{setting}")
    })?;
    if !library.exists() {
        changes.set(&library, include_str!("../template/libcuda.ld"))?;
    }
    changes.set(&config, &new)?;
    Ok([config, library])
}

/// The library that a build in `folder` would link with, searched for as cust and the linker do.
pub fn find(folder: &Path) -> Option<PathBuf> {
    let given = env::var_os(VARIABLE).or_else(|| Some(configured(folder)?.into()));
    let versions = fs::read_dir("/usr/local").into_iter().flatten().flatten();
    let versions =
        versions.filter(|entry| entry.file_name().to_string_lossy().starts_with("cuda-"));
    let roots = (given.iter().flat_map(env::split_paths))
        .chain(["/opt/cuda", "/usr/local/cuda"].map(PathBuf::from))
        .chain(versions.map(|entry| entry.path()));
    let folders = roots.flat_map(|root| {
        let (flat, nested) = (root.join("lib64"), root.join("targets/x86_64-linux"));
        let nested = nested.join("include/cuda.h").is_file().then(|| nested.join("lib"));
        flat.is_dir().then_some(flat).into_iter().chain(nested)
    });
    let mut files: Vec<_> =
        folders.flat_map(|it| [it.join("libcuda.so"), it.join("stubs/libcuda.so")]).collect();
    if !files.is_empty() {
        let system = cargo::output(Command::new("cc").arg("-print-file-name=libcuda.so"));
        files.extend(system.map(|file| PathBuf::from(file.trim_end())));
    }
    files.into_iter().find(|file| file.is_absolute() && file.is_file())
}

/// The value that cargo's configuration gives the variable.
fn configured(folder: &Path) -> Option<PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let mut folders = folder.ancestors().map(|folder| folder.join(".cargo")).chain(home);
    folders.find_map(|folder| read_setting(&config_file(&folder)))
}

/// Cargo prefers the older name.
fn config_file(folder: &Path) -> PathBuf {
    Some(folder.join("config")).filter(|old| old.exists()).unwrap_or(folder.join("config.toml"))
}

fn read_setting(config: &Path) -> Option<PathBuf> {
    let table: Table = fs::read_to_string(config).ok()?.parse().ok()?;
    let setting = table.get("env")?.get(VARIABLE)?;
    let value = setting.get("value").unwrap_or(setting).as_str()?;
    match setting.get("relative").and_then(toml::Value::as_bool) {
        Some(true) => Some(config.parent()?.parent()?.join(value)),
        _ => Some(value.into()),
    }
}
