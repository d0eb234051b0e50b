//! `core` and `alloc` for the GPU, built once and kept in the cache folder.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, thread};

use anyhow::{Result, anyhow};
use rustc_build_sysroot::{SysrootBuilder, SysrootConfig};
use rustc_version::VersionMeta;

use super::toolchain::{self, FLAGS, TARGET};
use super::{cargo, files};

pub struct Sysroot {
    folder: PathBuf,
    /// When it was finished. Libraries built against one that was since deleted do not load.
    built: SystemTime,
}

impl Sysroot {
    /// Building it keeps one core busy for a while, and `meanwhile` then gets the others.
    pub fn get(meanwhile: impl FnOnce() + Send) -> Result<Self> {
        let rustc = toolchain::version()?;
        let key = hash((&rustc.short_version_string, &rustc.host, FLAGS));
        let name = format!("sysroot-{}-{}-{key}", env!("CARGO_PKG_VERSION"), rustc.semver);
        let folder = toolchain::cache_dir()?.join(name);
        let stamp = folder.join("complete");

        if !stamp.exists() {
            let source = toolchain::rust_src()?;
            thread::scope(|scope| {
                scope.spawn(meanwhile);
                let _turn = files::lock(&folder)?;
                if stamp.exists() {
                    return Ok(());
                }
                build(&folder, &source, rustc)?;
                files::write(&stamp, "")
            })?;
        }
        Ok(Self { built: fs::metadata(stamp)?.modified()?, folder })
    }

    /// The flags of every compilation against it.
    pub fn flags(&self) -> Vec<String> {
        let own = [
            format!("--sysroot={}", self.folder.display()),
            format!("--cfg=dx_sysroot_{}", hash(self.built)),
        ];
        FLAGS.iter().map(ToString::to_string).chain(own).collect()
    }
}

fn build(folder: &Path, source: &Path, rustc: VersionMeta) -> Result<()> {
    // This is how the standard library's paths read in a panic on the host.
    let commit = rustc.commit_hash.clone().unwrap_or_else(|| rustc.semver.to_string());
    let remap = format!("--remap-path-prefix={}=/rustc/{commit}/library", source.display());
    let mut cargo = cargo::command(folder);
    cargo.env("CARGO_NET_OFFLINE", "true");
    SysrootBuilder::new(folder, TARGET)
        .sysroot_config(SysrootConfig::NoStd)
        .rustc_version(rustc)
        .rustflags(FLAGS)
        .rustflags(["-Cembed-bitcode=yes", &remap])
        .cargo(cargo)
        .build_from_source(source)
        .map(drop)
        .map_err(|error| {
            // The builder's message starts with the whole command and its environment.
            let error = format!("{error:#}");
            let cause = error.split_once("stderr:\n").map_or(&*error, |(_, cause)| cause);
            anyhow!("cannot build `core` for the GPU from {}\n{cause}", source.display())
        })
}

fn hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
