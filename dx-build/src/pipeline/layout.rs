//! All that dx-build assumes about cargo's build folder, whose layout cargo does not promise.
//!
//! Each fact here is one that no JSON message or variable gives. Each function knows both layouts,
//! and returns `None` for any other, so that its caller can take a slower way that is still right.
//!
//! | | Up to cargo 1.99 | From cargo 1.100 |
//! |---|---|---|
//! | `OUT_DIR` | `<profile>/build/<package>-<hash>/out` | `<profile>/build/<package>/<hash>/out` |
//! | A build script's stdout | `output`, beside that | `run/stdout`, beside that |
//! | A crate's files | `<profile>/deps` | `<profile>/build/<package>/<hash>/out` |
//! | Its fingerprint | `<profile>/.fingerprint/<package>-<hash>` | `fingerprint`, beside that |

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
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

/// One compilation of a library in the host build.
pub struct Unit {
    pub crate_name: String,
    hash: String,
    profile: PathBuf,
}

/// How long to wait for the host build to generate the code of one crate.
const MAX_WAIT: Duration = Duration::from_secs(30 * 60);

impl Unit {
    /// `stem` is `<crate>-<hash>`, or the name alone for a local crate that is also a `cdylib`.
    pub fn new(profile: &Path, stem: &str) -> Self {
        let (crate_name, hash) = stem.split_once('-').unwrap_or((stem, ""));
        Self { crate_name: crate_name.into(), hash: hash.into(), profile: profile.into() }
    }

    /// The hash in the names of its folders, for a unit whose file names have none. If several
    /// folders fit, the one that was written last wins.
    fn folder_hash(&self, package: &str) -> Option<String> {
        let Self { crate_name, profile, .. } = self;
        let names = |folder: PathBuf| {
            let entries = files::list(&folder).unwrap_or_default().into_iter();
            entries.filter_map(|entry| Some(entry.file_name()?.to_str()?.to_owned()))
        };
        let old = names(profile.join(".fingerprint")).filter_map(|name| {
            let hash = name.strip_prefix(package)?.strip_prefix('-')?.to_owned();
            let is_hashed = profile.join(format!("deps/{crate_name}-{hash}.d")).exists();
            if is_hashed {
                return None;
            }
            Some((profile.join(format!(".fingerprint/{name}/lib-{crate_name}")), hash))
        });
        let own = profile.join("build").join(package);
        let new =
            names(own.clone()).map(|hash| (own.join(format!("{hash}/out/{crate_name}.d")), hash));
        let dated = old
            .chain(new)
            .filter_map(|(file, hash)| Some((file.metadata().ok()?.modified().ok()?, hash)));
        dated.max().map(|(_, hash)| hash)
    }

    /// The features in its fingerprint. It is `None` if this unit is not the crate of `package`
    /// whose root file is `root`.
    pub fn features(
        &self,
        package: &str,
        root: &Path,
        workspace: &Path,
    ) -> Result<Option<Vec<String>>> {
        let Self { crate_name, hash, profile } = self;
        let stem =
            if hash.is_empty() { crate_name.clone() } else { format!("{crate_name}-{hash}") };
        let found = if hash.is_empty() { self.folder_hash(package) } else { None };
        let hash = found.as_ref().unwrap_or(hash);
        let own = profile.join(format!("build/{package}/{hash}"));
        let layouts = [
            (profile.join("deps"), profile.join(format!(".fingerprint/{package}-{hash}"))),
            (own.join("out"), own.join("fingerprint")),
        ];
        let dep_info = |outputs: &Path| outputs.join(format!("{stem}.d"));
        let unknown = || {
            anyhow!(
                "dx does not know where this cargo records the features of `{package}`, so it \
                 cannot give the GPU build the same ones; update dx"
            )
        };
        let Some((outputs, fingerprint)) = layouts.iter().find(|(it, _)| dep_info(it).exists())
        else {
            // A crate of the sysroot, or of another package, may have this name too.
            let is_known =
                profile.join(".fingerprint").is_dir() || own.parent().is_some_and(Path::is_dir);
            return if is_known { Ok(None) } else { Err(unknown()) };
        };
        let dep_info = files::read(&dep_info(outputs))?.replace("\\ ", " ");
        let spellings = [root, root.strip_prefix(workspace).unwrap_or(root)];
        if !spellings.iter().any(|root| dep_info.contains(&format!("\n{}:", root.display()))) {
            return Ok(None);
        }

        if !fingerprint.is_dir() {
            return Err(unknown());
        }
        // Cargo starts a dependent once a crate's metadata is ready, and writes this file only
        // when the crate's code is ready too.
        let (file, start) = (fingerprint.join(format!("lib-{crate_name}.json")), Instant::now());
        loop {
            let text = files::read_if_present(&file)?.unwrap_or_default();
            if let Ok(record) = serde_json::from_str::<Value>(&text) {
                let features = serde_json::from_str(record["features"].text());
                return features
                    .with_context(|| format!("cannot read {}; update dx", file.display()));
            }
            ensure!(
                start.elapsed() < MAX_WAIT,
                "cargo did not write {}; update dx",
                file.display()
            );
            thread::sleep(Duration::from_millis(20));
        }
    }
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
