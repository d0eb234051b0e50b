//! The files and variables on which the PTX depends.
//!
//! The outer cargo does not see the GPU build, so the build script must name all of its inputs. One
//! that it missed would leave stale PTX beside fresh host code, so no failure to read is ignored.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::cargo::{self, Field, PackageId, Report};
use super::{Job, diagnose, files, layout, ported};

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// Files, and folders with all that is in them.
    pub files: BTreeSet<PathBuf>,
    pub variables: BTreeSet<String>,
    /// The crates whose inputs cargo has recorded in a place that dx does not know. If there are
    /// any, only running the GPU build every time keeps the PTX fresh.
    pub unknown: BTreeSet<String>,
}

impl Inputs {
    pub fn of(job: &Job, report: &Report) -> Result<Self> {
        let mut inputs = Self::default();
        let artifacts = || report.with_reason("compiler-artifact");

        inputs.add_manifests(job)?;
        for artifact in artifacts() {
            inputs.add_crate(job, artifact)?;
        }
        for script in report.with_reason("build-script-executed") {
            let id = &script["package_id"];
            let artifact = artifacts().find(|artifact| artifact["package_id"] == *id);
            let artifact = artifact.with_context(|| format!("cargo built nothing for {id}"))?;
            inputs.add_script(job, &script["out_dir"].path(), &Source::of(artifact))?;
        }
        // rustc lists no inputs for a crate that fails, so its fix may be in any of its files.
        for source in diagnose::errors(report).map(Source::of).filter(|source| source.is_local) {
            inputs.add_folder_entries(job, &source.folder)?;
        }
        Ok(inputs)
    }

    fn add_manifests(&mut self, job: &Job) -> Result<()> {
        self.files.insert(job.package.folder.join("Cargo.toml"));
        for name in ["Cargo.toml", "Cargo.lock", ".cargo/config.toml", ".cargo/config"] {
            // Cargo would run the script every time for a file that is missing.
            let file = job.workspace.root.join(name);
            if files::exists(&file)? {
                self.files.insert(file);
            }
        }
        Ok(())
    }

    /// Adds what rustc read to compile a library, a procedural macro or a build script.
    fn add_crate(&mut self, job: &Job, artifact: &Value) -> Result<()> {
        let source = Source::of(artifact);
        if source.folder.starts_with(&job.folder) {
            return Ok(());
        }
        if source.is_local {
            self.files.insert(artifact["manifest_path"].path());
        }
        let Some(dep_info) = layout::rustc_dep_info(artifact)? else {
            self.unknown.insert(source.name());
            return Ok(());
        };
        self.add_dep_info(job, &source, &dep_info)
    }

    /// Adds what rustc read to compile a target in the folder `from`.
    pub fn add_target(&mut self, job: &Job, from: &Path, dep_info: &str) -> Result<()> {
        self.add_dep_info(job, &Source { folder: from.to_owned(), is_local: true }, dep_info)
    }

    pub fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
        self.variables.extend(other.variables);
        self.unknown.extend(other.unknown);
    }

    fn add_dep_info(&mut self, job: &Job, source: &Source, dep_info: &str) -> Result<()> {
        for line in dep_info.lines() {
            if let Some(variable) = line.strip_prefix("# env-dep:") {
                self.add_variable(variable.split_once('=').map_or(variable, |(name, _)| name));
            } else if let Some(file) = line.strip_suffix(':')
                && !line.starts_with('#')
            {
                // A dep-info file is a makefile, in which each input has an empty rule.
                let file = source.folder.join(file.replace("\\ ", " "));
                self.add_package_path(job, source, ported::original(job, file))?;
            }
        }
        Ok(())
    }

    /// Adds whatever makes cargo run a build script again.
    fn add_script(&mut self, job: &Job, out_dir: &Path, source: &Source) -> Result<()> {
        let Some(stdout) = layout::script_stdout(out_dir)? else {
            self.unknown.insert(source.name());
            return Ok(());
        };
        let mut names_its_inputs = false;
        for line in stdout.lines().map(str::trim) {
            let directive = line.strip_prefix("cargo::").or(line.strip_prefix("cargo:"));
            match directive.and_then(|directive| directive.split_once('=')) {
                Some(("rerun-if-env-changed", name)) => self.add_variable(name),
                Some(("rerun-if-changed", path)) => {
                    self.add_package_path(job, source, source.folder.join(path))?;
                }
                _ => continue,
            }
            names_its_inputs = true;
        }
        // Such a script depends on every file of its package.
        if !names_its_inputs && source.is_local {
            self.add_folder_entries(job, &source.folder)?;
        }
        Ok(())
    }

    fn add_variable(&mut self, name: &str) {
        if !cargo::is_outer(name) {
            self.variables.insert(name.to_owned());
        }
    }

    /// The files of a package from a registry or git never change, but it may read others.
    fn add_package_path(&mut self, job: &Job, source: &Source, path: PathBuf) -> Result<()> {
        if source.is_local || !path.starts_with(&source.folder) {
            self.add_path(job, path)?;
        }
        Ok(())
    }

    /// A path that is missing is kept, so that its creation is noticed. What the build itself
    /// writes is left out, as it would make every build run the script again.
    fn add_path(&mut self, job: &Job, path: PathBuf) -> Result<()> {
        if job.folder.starts_with(&path) {
            self.add_folder_entries(job, &path)?;
        } else if !path.starts_with(&job.folder) {
            self.files.insert(path);
        }
        Ok(())
    }

    /// Adds what is in a folder, except hidden files and cargo's target folders.
    fn add_folder_entries(&mut self, job: &Job, folder: &Path) -> Result<()> {
        for entry in files::list(folder)? {
            let is_hidden =
                entry.file_name().unwrap_or_default().to_string_lossy().starts_with('.');
            let is_target = job.folder.parent() == Some(&entry)
                || entry.is_dir() && files::exists(&entry.join("CACHEDIR.TAG"))?;
            if !is_hidden && !is_target {
                self.add_path(job, entry)?;
            }
        }
        Ok(())
    }
}

/// Where a package of the GPU build comes from.
struct Source {
    folder: PathBuf,
    /// Whether it is a path dependency, and not one from a registry or git.
    is_local: bool,
}

impl Source {
    fn of(artifact: &Value) -> Self {
        Self {
            folder: cargo::package_folder(artifact),
            is_local: PackageId::of(artifact).is_local(),
        }
    }

    fn name(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}
