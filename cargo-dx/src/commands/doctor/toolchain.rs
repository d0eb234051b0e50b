//! What it takes to compile kernels.

use std::{env, fs};

use anyhow::{Context, Result, ensure};
use dx_build::__private as build;

use super::Report;
use crate::cargo;
use crate::commands::INSTALL_RUST;

pub fn check(report: &mut Report) {
    match build::rustc_version() {
        Ok(version) => {
            match rustc(&version) {
                Ok(()) => match build::untried_rustc_note() {
                    Ok(Some(tried)) => report.ok("rustc", format!("{version}, untried: {tried}")),
                    _ => report.ok("rustc", version),
                },
                Err(error) => report.failed("rustc", error, &[]),
            }
            llvm(report);
            rust_src(report);
        }
        Err(error) => {
            report.failed("rustc", error, &[INSTALL_RUST]);
            report.failed("rust-src", "there is no rustc", &["then run `cargo dx setup`"]);
        }
    }
    match cache() {
        Ok(folder) => report.ok("cache", folder),
        Err(error) => {
            let fix = "set DX_CACHE_DIR to a folder that you can write in";
            report.failed("cache", format!("{error:#}"), &[fix])
        }
    }
}

fn rustc(version: &str) -> Result<()> {
    let numbers =
        |text: &str| Vec::from_iter(text.split('.').map_while(|it| it.parse::<u32>().ok()));
    let oldest = env!("CARGO_PKG_RUST_VERSION");
    ensure!(
        numbers(version) >= numbers(oldest),
        "{version} is older than {oldest}; run `rustup update stable`"
    );
    // A distribution may build LLVM without the NVPTX back end.
    let mut rustc = cargo::rustc();
    let cpus = cargo::output(rustc.args(["--target=nvptx64-nvidia-cuda", "--print=target-cpus"]));
    ensure!(
        cpus.is_ok_and(|cpus| cpus.contains("sm_70")),
        "this build of {version} cannot make PTX; use rustup's, with `rustup default stable`"
    );
    Ok(())
}

fn llvm(report: &mut Report) {
    match build::llvm() {
        Ok((version, file)) => report.ok("llvm", format!("{version}, {}", file.display())),
        Err(error) => {
            let text = error.to_string();
            let (finding, fix) = text.rsplit_once('\n').unwrap_or((&text, "set DX_LLVM"));
            report.failed("llvm", finding, &[fix])
        }
    }
}

fn rust_src(report: &mut Report) {
    match build::rust_src() {
        Ok(folder) => report.ok("rust-src", folder.display()),
        Err(error) if env::var_os("DX_RUST_SRC").is_some_and(|given| !given.is_empty()) => {
            report.failed("rust-src", error, &["unset DX_RUST_SRC, and run `cargo dx setup`"])
        }
        Err(_) => {
            let finding = "the features `opencl` and `cuda` do not build without it";
            report.failed("rust-src", finding, &["run `cargo dx setup`"])
        }
    }
}

fn cache() -> Result<String> {
    let folder = build::cache_dir()?;
    (fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)))
        .with_context(|| format!("cannot write in {}", folder.display()))?;
    Ok(folder.display().to_string())
}
