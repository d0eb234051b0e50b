//! Adapts crates that were written for Rust-CUDA, as its own builder does.
//!
//! Such a crate may lack `#![no_std]`, which leaves `println!` ambiguous between `std` and
//! `cuda_std`, so a flag adds it. It may also use `register_attr`, which no flag can remove. Then
//! rustc compiles a patched copy of the crate's root, which lies in the *mirror*: a tree of links
//! to the files around the real root.

use std::collections::BTreeMap;
#[cfg(unix)]
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

#[cfg(unix)]
use anyhow::Context;
use anyhow::Result;
use serde_json::Value;

use super::cargo::{Field, Report};
use super::remap::{self, Remap};
use super::{Job, diagnose, files};

const NO_STD: &str = "-Zcrate-attr=no_std";

/// rustc's error code for a name that is ambiguous.
const AMBIGUOUS_NAME: &str = "E0659";

/// Gives rustc the mirror's copy of a crate root in place of the real one.
const WRAPPER: &str = r#"#!/bin/sh
for argument; do
    shift
    case "$DX_ROOTS" in *"<$argument>"*) argument=$DX_MIRROR$argument$argument ;; esac
    set -- "$@" "$argument"
done
exec "$@"
"#;

/// The packages that the GPU build has had to adapt so far.
#[derive(Default)]
pub struct Ported {
    /// More flags for each package.
    pub flags: BTreeMap<String, Vec<String>>,
    /// The crate roots that rustc reads from the mirror.
    roots: Vec<PathBuf>,
}

impl Ported {
    /// Adapts the packages whose errors in `report` it can fix. It returns whether anything
    /// changed, and so whether the build is worth another try.
    pub fn learn(&mut self, job: &Job, report: &Report) -> Result<bool> {
        let before = self.flags.clone();
        for error in diagnose::errors(report) {
            let text = error["message"]["rendered"].text();
            let (manifest, root) =
                (error["manifest_path"].path(), error["target"]["src_path"].path());
            if cfg!(unix) && text.contains("register_attr") && !self.roots.contains(&root) {
                copy_without_register_attr(job, &root)?;
                let package = diagnose::package_name(error)?;
                let remapping = mirror_remapping(job, &root, &manifest, &package);
                self.flags.entry(package).or_default().extend(remapping);
                self.roots.push(root);
            } else if is_ambiguous_print(error) {
                let flags = self.flags.entry(diagnose::package_name(error)?).or_default();
                if !flags.iter().any(|flag| flag == NO_STD) {
                    flags.push(NO_STD.to_owned());
                }
            }
        }
        Ok(self.flags != before)
    }

    /// Has cargo compile the mirrored roots.
    pub fn wrap(&self, job: &Job, cargo: &mut Command) -> Result<()> {
        if self.roots.is_empty() {
            return Ok(());
        }
        let wrapper = job.folder.join("rustc-wrapper");
        files::write(&wrapper, WRAPPER)?;
        #[cfg(unix)]
        fs::set_permissions(&wrapper, std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .with_context(|| format!("cannot make {} executable", wrapper.display()))?;
        let roots: String = self.roots.iter().map(|root| format!("<{}>", root.display())).collect();
        cargo.env("RUSTC_WRAPPER", wrapper).env("DX_ROOTS", roots).env("DX_MIRROR", mirror(job));
        Ok(())
    }
}

/// The real file behind a file of the mirror. Any other file is returned as it is.
pub fn original(job: &Job, file: PathBuf) -> PathBuf {
    let Ok(within) = file.strip_prefix(mirror(job)) else { return file };
    let within = Path::new("/").join(within);
    // The path is that of the crate root, followed by that of the real file.
    let Some(root) = within.ancestors().find(|root| root.is_file()) else { return file };
    within.strip_prefix(root).map_or(file, |real| Path::new("/").join(real))
}

/// Flags that make rustc name the files of a root's mirror as it would the real ones.
fn mirror_remapping(job: &Job, root: &Path, manifest: &Path, package: &str) -> Vec<String> {
    // Of the rules that match a path, the last wins.
    let mut rules = vec![(Path::new("/"), "/")];
    match &job.remap {
        Remap::AsHost(rules_of_host) => {
            rules.extend(rules_of_host.iter().map(|rule| (Path::new(&rule.from), &*rule.to)));
        }
        Remap::Trimmed => rules.extend(manifest.parent().map(|folder| (folder, package))),
    }
    rules.push((&job.workspace.root, ""));
    rules.into_iter().map(|(from, to)| remap::flag(&mirrored(job, root, from), to)).collect()
}

fn mirror(job: &Job) -> PathBuf {
    job.folder.join("mirror")
}

/// Where `path` lies in the mirror of one crate root, which is a folder named after that file.
fn mirrored(job: &Job, root: &Path, path: &Path) -> PathBuf {
    let parts = [root, path].map(|part| part.strip_prefix("/").unwrap_or(part));
    parts.iter().fold(mirror(job), |whole, part| whole.join(part))
}

/// On the host `cuda_std`'s printing macros are `std`'s, so only the GPU build has this error.
fn is_ambiguous_print(error: &Value) -> bool {
    let message = error["message"]["message"].text();
    diagnose::code(error) == AMBIGUOUS_NAME
        && ["`print`", "`println`"].iter().any(|name| message.starts_with(name))
}

/// cuda_std 0.2 has each crate turn on `register_attr`, which rustc has since removed, and no flag
/// takes an attribute away. Every line of the copy keeps its length, so columns stay right.
fn copy_without_register_attr(job: &Job, root: &Path) -> Result<()> {
    // Every other file that `mod` or `include!` may name, in the package or the workspace, gets a
    // symbolic link. The root's folder and the one above it count as the package.
    for (depth, own) in root.ancestors().enumerate() {
        let is_near = |folder: &&Path| depth < 2 || folder.starts_with(&job.workspace.root);
        let Some(from) = own.parent().filter(is_near) else { break };
        let to = mirrored(job, root, from);
        files::create_folder(&to)?;
        files::remove(&to, |name| own.file_name() != Some(name.as_ref()))?;
        #[cfg(unix)]
        for entry in files::list(from)? {
            if entry != own && !job.folder.starts_with(&entry) {
                let link = to.join(entry.file_name().unwrap_or_default());
                std::os::unix::fs::symlink(&entry, &link)
                    .with_context(|| format!("cannot create {}", link.display()))?;
            }
        }
    }
    let call = "register_attr(nvvm_internal)";
    let text = files::read(root)?.replace(call, &format!("{:1$}", "allow()", call.len()));
    files::write(&mirrored(job, root, root), &text.replace("register_attr", "register_tool"))
}
