//! The crates that [the inner cargo](super::inner_cargo) has built.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use dx_llvm::{Input, Rlib};
use serde_json::Value;

use super::Job;
use super::cargo::{Field, PackageId, Report};
use super::features::Extra;
use super::sysroot::Sysroot;
use super::toolchain::TARGET;
use super::watch::Inputs;

/// One crate, compiled for the GPU, or a procedural macro.
pub struct Library {
    pub crate_name: String,
    pub package_id: PackageId,
    pub manifest: PathBuf,
    pub root: PathBuf,
    /// Cargo's `compiler-artifact` message.
    pub artifact: Value,
    /// The `.rlib`, or a macro's shared library.
    pub file: PathBuf,
    /// Whether its build script calls dx-build, as that of any crate with kernels does.
    pub uses_dx_build: bool,
}

/// All that one run of the inner cargo has built.
pub struct Libraries {
    /// The crates for the GPU, the package's own among them.
    pub all: Vec<Library>,
    pub macros: Vec<Library>,
    pub inputs: Inputs,
    /// The features that they have only because the host build does.
    pub extra_features: Extra,
    /// Cargo's messages. They may hold errors, if the crates were built for another target's use.
    pub report: Report,
}

/// The crates that cargo has built in `report`.
pub fn collect(job: &Job, report: Report) -> Result<Libraries> {
    let (mut all, mut macros) = (Vec::new(), Vec::new());
    for artifact in report.with_reason("compiler-artifact") {
        let outputs = Vec::from_iter(artifact["filenames"].items().iter().map(Field::path));
        // The `.rlib` that cargo reports may be a copy with no hash of the settings in its name.
        let with =
            |extension: &str| outputs.iter().find(|it| it.extension() == Some(extension.as_ref()));
        let metadata = with("rmeta").or(with("rlib"));
        if artifact["target"]["kind"][0] == "proc-macro" {
            macros.push(Library::of(artifact, artifact["filenames"][0].path(), &report));
        } else if let Some(metadata) = metadata
            && metadata.starts_with(job.folder.join(TARGET))
            && !artifact["manifest_path"].path().starts_with(&job.folder)
        {
            all.push(Library::of(artifact, metadata.with_extension("rlib"), &report));
        }
    }
    // Cargo reports them as they finish, and the PTX must not depend on that.
    all.sort_by(|a, b| (&a.crate_name, &a.manifest).cmp(&(&b.crate_name, &b.manifest)));
    Ok(Libraries {
        inputs: Inputs::of(job, &report)?,
        all,
        macros,
        report,
        extra_features: Extra::default(),
    })
}

impl Library {
    fn of(artifact: &Value, file: PathBuf, report: &Report) -> Self {
        let mut scripts = report.with_reason("build-script-executed");
        let script = scripts.find(|script| script["package_id"] == artifact["package_id"]);
        let variables = script.map_or(&[][..], |script| script["env"].items());
        Self {
            crate_name: artifact["target"]["name"].text().into(),
            package_id: PackageId::of(artifact),
            manifest: artifact["manifest_path"].path(),
            root: artifact["target"]["src_path"].path(),
            artifact: artifact.clone(),
            uses_dx_build: variables.iter().any(|variable| variable[0] == "DX_PTX_DIR"),
            file,
        }
    }

    /// The flags that let a crate use this one under `name`.
    pub fn extern_flags(&self, name: &str) -> Vec<String> {
        // Newer cargos pass `-Zembed-metadata=no`, and then only the `.rmeta` has the metadata.
        let metadata = Some(self.file.with_extension("rmeta")).filter(|file| file.exists());
        let files = [self.file.clone()].into_iter().chain(metadata);
        files.map(|file| format!("--extern={name}={}", file.display())).collect()
    }
}

impl Libraries {
    /// The package's own library.
    pub fn own(&self, job: &Job) -> Option<&Library> {
        // One of the two paths may go through a symbolic link.
        let manifest = job.package.folder.join("Cargo.toml").canonicalize().ok()?;
        self.all.iter().find(|it| it.manifest.canonicalize().is_ok_and(|own| own == manifest))
    }

    pub fn artifacts(&self) -> Vec<Value> {
        self.all.iter().map(|library| library.artifact.clone()).collect()
    }

    pub fn dx_std(&self) -> Result<&Library> {
        let dx_std = self.all.iter().find(|library| library.crate_name == "dx_std");
        dx_std.context("dx-std must be under `[dependencies]`, for every target")
    }

    /// The flags with which rustc finds the dependencies of the crates that it is given.
    pub fn search_flags(&self) -> BTreeSet<String> {
        let folders = self.all.iter().chain(&self.macros).filter_map(|it| it.file.parent());
        folders.map(|folder| format!("-Ldependency={}", folder.display())).collect()
    }

    /// What dx-llvm needs to compile `kernels`, which may use any of the libraries but `except`.
    pub fn bitcode(
        &self,
        kernels: Rlib,
        except: Option<&Library>,
        sysroot: &Sysroot,
    ) -> Result<Input> {
        // Without dx-std, linking would fail with a far less helpful error.
        self.dx_std()?;
        let mut dependencies = Vec::new();
        for library in self.all.iter().filter(|it| except.is_none_or(|own| own.file != it.file)) {
            dependencies.push(Rlib::read(&library.file)?);
        }
        let has_simd = |library: &Library| {
            library.crate_name == "glam"
                && !library.artifact["features"].texts().contains(&"scalar-math".into())
        };
        let local = self.all.iter().filter(|library| library.package_id.is_local());
        Ok(Input {
            kernels,
            dependencies,
            standard: sysroot.bitcode()?,
            local_crates: local.map(|library| library.crate_name.clone()).collect(),
            glam_has_simd: self.all.iter().any(has_simd),
            dump_folder: None,
        })
    }
}
