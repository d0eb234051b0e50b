//! `cargo dx setup`.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use dx_build::__private as build;

use crate::cargo::{self, Workspace};
use crate::changes::Changes;
use crate::cuda_link;
use crate::platform::Platform;

#[derive(clap::Args)]
pub struct Options {
    /// Also adds two files to this workspace's .cargo, with which `cuda` builds on Linux without a
    /// toolkit
    #[arg(long)]
    link_cuda: bool,
}

pub fn run(options: &Options) -> Result<()> {
    if options.link_cuda {
        link_cuda(Platform::of_builds())?;
    }
    let version = build::rustc_version().context(crate::commands::INSTALL_RUST)?;
    if build::rust_src().is_err() {
        get_rust_src(&version)?;
    }
    say!("rust-src {version} is in {}", build::rust_src()?.display());
    Ok(())
}

fn link_cuda(platform: Platform) -> Result<()> {
    let root = Workspace::find(Path::new("."), None)?.workspace_root;
    let mut changes = Changes::default();
    let [config, library] = cuda_link::add(&root, &mut changes)?;
    changes.apply(|| Ok(()))?;
    let files = format!("{} and {}", config.display(), library.display());
    if platform != Platform::Windows {
        say!("`cuda` builds with {files}; commit both");
        return Ok(());
    }
    say!("{files} serve only those who build this workspace on Linux; commit both for them");
    match cuda_link::find(platform, &root) {
        Some(library) => say!("On Windows `cuda` builds with the toolkit's {}", library.display()),
        None => eprintln!("note: {}", cuda_link::NEEDS_TOOLKIT),
    }
    Ok(())
}

fn get_rust_src(version: &str) -> Result<()> {
    eprintln!("Getting rust-src with rustup");
    let rustup = cargo::output(Command::new("rustup").args(["component", "add", "rust-src"]));
    let rustup = match rustup {
        _ if build::rust_src().is_ok() => return Ok(()),
        Ok(_) => "this rustc is not one of its toolchains".into(),
        Err(error) => first_line(&error),
    };
    eprintln!("rustup did not get it: {rustup}\nGetting rust-src from conda-forge");
    if let Err(error) = from_conda_forge(version) {
        bail!(
            "conda-forge did not give it either: {}\n\
             install your system's package of it (`sudo apt install rust-src`), \
             or set DX_RUST_SRC to the `library` folder of rust-src {version}",
            first_line(&error)
        );
    }
    Ok(())
}

/// Installs rust-src in the cache folder, where the GPU build looks for it.
fn from_conda_forge(version: &str) -> Result<()> {
    let (cache, prefix) = (build::cache_dir()?, build::rust_src_prefix()?);
    let _lock = fs::create_dir_all(&cache)
        .and_then(|()| File::create(cache.join("rust-src.lock")))
        .and_then(|file| file.lock().map(|()| file))
        .with_context(|| format!("cannot write in {}", cache.display()))?;
    if build::rust_src().is_ok() {
        return Ok(());
    }
    // The folder is renamed last, so that an interrupted download is never taken for a whole one.
    let scratch = tempfile::Builder::new().prefix("download-").tempdir_in(&cache)?;
    let draft = scratch.path().join("rust-src");
    let mut micromamba = Command::new("micromamba");
    micromamba.args(["create", "--quiet", "--yes", "--no-deps", "--override-channels"]);
    micromamba.args(["--channel", "conda-forge", &format!("rust-src={version}")]);
    // These two settings keep all that micromamba writes in the cache folder.
    micromamba.arg("--root-prefix").arg(scratch.path()).env("MAMBA_REGISTER_ENVS", "false");
    cargo::output(micromamba.arg("--prefix").arg(&draft))?;
    if prefix.exists() {
        fs::remove_dir_all(&prefix)?;
    }
    fs::rename(&draft, &prefix).with_context(|| format!("cannot make {}", prefix.display()))
}

fn first_line(error: &anyhow::Error) -> String {
    format!("{error:#}").lines().next().unwrap_or_default().into()
}
