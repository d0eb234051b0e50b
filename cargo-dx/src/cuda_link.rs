//! The library that the feature `cuda` links with.
//!
//! dx looks up the driver's calls at run time. But cust, which gives their types, does not build
//! unless it finds a folder like a toolkit's, and then asks the linker for `libcuda`. An empty
//! stand-in satisfies both, except on Windows, where cust looks for nothing but a real toolkit.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use toml::Table;

use crate::changes::Changes;
use crate::platform::Platform;
use crate::{cargo, files};

pub const VARIABLE: &str = "CUDA_LIBRARY_PATH";
const STAND_IN: &str = "cuda/lib64/libcuda.so";
/// The variables that may name a toolkit on Windows, in the order that cust tries them.
const WINDOWS_VARIABLES: [&str; 3] = ["CUDA_PATH", "CUDA_ROOT", "CUDA_TOOLKIT_ROOT_DIR"];
/// The cause and the fix, for Windows with no toolkit.
pub const NEEDS_TOOLKIT: &str = "on Windows the feature `cuda` needs the CUDA toolkit, and none \
                                 was found; install it, and set CUDA_PATH to its folder, which has \
                                 include\\cuda.h and lib\\x64\\cuda.lib";

/// Has cargo find the stand-in whenever it runs in or below `root`, and gives the two files.
pub fn add(root: &Path, changes: &mut Changes) -> Result<[PathBuf; 2]> {
    let folder = root.join(".cargo");
    let (config, library) = (config_file(&folder), folder.join(STAND_IN));
    let old = files::read_if_present(&config)?.unwrap_or_default();
    let setting = include_str!("../template/config.toml");
    let is_set = read_setting(&config, VARIABLE).is_some_and(|value| value == folder.join("cuda"));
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
pub fn find(platform: Platform, folder: &Path) -> Option<PathBuf> {
    match platform {
        Platform::Windows => find_on_windows(folder),
        Platform::Linux | Platform::Other => find_on_unix(folder),
    }
}

/// cust takes the first folder that has the header, even if a later one has the library too.
fn find_on_windows(folder: &Path) -> Option<PathBuf> {
    let given = WINDOWS_VARIABLES.into_iter().filter_map(|name| variable(folder, name));
    let root =
        given.chain(["C:/CUDA".into()]).find(|root| root.join("include/cuda.h").is_file())?;
    Some(root.join("lib").join("x64").join("cuda.lib")).filter(|library| library.is_file())
}

fn find_on_unix(folder: &Path) -> Option<PathBuf> {
    let given = variable(folder, VARIABLE);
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

/// A variable as a build script in `folder` gets it, from the environment or cargo's configuration.
fn variable(folder: &Path, name: &str) -> Option<PathBuf> {
    if let Some(value) = env::var_os(name) {
        return Some(value.into());
    }
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let mut folders = folder.ancestors().map(|folder| folder.join(".cargo")).chain(home);
    folders.find_map(|folder| read_setting(&config_file(&folder), name))
}

/// The configuration file in a `.cargo` folder. Cargo prefers the older name if that file exists.
fn config_file(folder: &Path) -> PathBuf {
    Some(folder.join("config")).filter(|old| old.exists()).unwrap_or(folder.join("config.toml"))
}

/// The value that the `[env]` table of a configuration file gives to a variable.
fn read_setting(config: &Path, name: &str) -> Option<PathBuf> {
    let table: Table = fs::read_to_string(config).ok()?.parse().ok()?;
    let setting = table.get("env")?.get(name)?;
    let value = setting.get("value").unwrap_or(setting).as_str()?;
    match setting.get("relative").and_then(toml::Value::as_bool) {
        Some(true) => Some(config.parent()?.parent()?.join(value)),
        _ => Some(value.into()),
    }
}
