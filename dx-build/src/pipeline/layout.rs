//! All that dx-build assumes about cargo's build folder, whose layout cargo does not promise.
//!
//! Each fact here is one that no JSON message or variable gives. Each function knows both layouts,
//! and returns `None` for any other, so that its caller can take a slower way that is still right.
//!
//! | | Up to cargo 1.99 | From cargo 1.100 |
//! |---|---|---|
//! | `OUT_DIR` | `<profile>/build/<package>-<hash>/out` | `<profile>/build/<package>/<hash>/out` |
//! | A build script's stdout | `output`, beside that | `run/stdout`, beside that |

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::cargo::Field;
use super::files;

/// The folder of the profile that is building `package`, such as `target/debug`.
pub fn profile_folder<'a>(out_dir: &'a Path, package: &str) -> Option<&'a Path> {
    // The package's name is tested too, because a package may itself be called `build`.
    let is_package_folder = |folder: &&Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(package) && folder.parent().is_some_and(|parent| parent.ends_with("build"))
    };
    out_dir.ancestors().skip(1).find(is_package_folder)?.parent()?.parent()
}

/// What a build script printed when it last ran. Cargo's `build-script-executed` message has its
/// `out_dir`, but leaves out its `rerun-if` directives.
pub fn script_stdout(out_dir: &Path) -> Result<Option<String>> {
    for name in ["output", "run/stdout"] {
        if let Some(text) = files::read_lossy_if_present(&out_dir.with_file_name(name))? {
            return Ok(Some(text));
        }
    }
    Ok(None)
}

/// The dep-info file that rustc wrote beside a `compiler-artifact`. Unlike cargo's own dep-info,
/// it lists the variables that `env!` read.
pub fn rustc_dep_info(artifact: &Value) -> Result<Option<String>> {
    match rustc_dep_info_path(artifact)? {
        Some(path) => files::read_lossy_if_present(&path),
        None => Ok(None),
    }
}

fn rustc_dep_info_path(artifact: &Value) -> Result<Option<PathBuf>> {
    // The other files that cargo reports may be copies in another folder.
    let outputs = Vec::from_iter(artifact["filenames"].items().iter().map(Field::path));
    let metadata = outputs.iter().find(|file| has_extension(file, "rmeta"));
    let Some(output) = metadata.or(outputs.first()) else { return Ok(None) };
    let (Some(folder), Some(stem)) = (output.parent(), output.file_stem()) else { return Ok(None) };

    if artifact["target"]["kind"][0] == "custom-build" {
        // Cargo reports a link without the hash in its name, but the script has a folder to itself.
        return Ok(files::list(folder)?.into_iter().find(|file| has_extension(file, "d")));
    }
    let stem = stem.to_string_lossy();
    let crate_name = artifact["target"]["name"].text();
    let unprefixed = stem.strip_prefix("lib").filter(|rest| rest.starts_with(crate_name));
    Ok(Some(folder.join(format!("{}.d", unprefixed.unwrap_or(&stem)))))
}

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|own| own == extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_profile_folder_is_found_in_both_layouts() {
        for (out_dir, package, expected) in [
            ("/t/debug/build/demo-1f/out", "demo", Some("/t/debug")),
            ("/t/debug/build/demo/1f/out", "demo", Some("/t/debug")),
            ("/build/demo/x86_64/fast/build/demo/1f/out", "demo", Some("/build/demo/x86_64/fast")),
            ("/t/debug/build/build/1f/out", "build", Some("/t/debug")),
            ("/home/build/t/units/demo/out", "demo", None),
        ] {
            assert_eq!(profile_folder(Path::new(out_dir), package), expected.map(Path::new));
        }
    }
}
