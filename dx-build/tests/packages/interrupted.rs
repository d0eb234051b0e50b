//! A build that is killed, runs beside another or finds damaged files does not break later ones.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::project::{Project, needs_rust_src, scratch, writing};
use crate::stand_in::Build;
use crate::untried;

fn entry(folder: &Path, start: &str) -> PathBuf {
    let mut entries = folder.read_dir().unwrap().map(Result::unwrap);
    entries.find(|entry| entry.file_name().to_str().unwrap().starts_with(start)).unwrap().path()
}

fn cut_short(file: &Path) {
    let file = File::options().write(true).open(file).unwrap();
    file.set_len(file.metadata().unwrap().len() / 2).unwrap();
}

/// Building `core` is slow, so every test that needs a new cache is here.
#[test]
#[ignore = "it builds `std` again; `cargo xtask test --long` runs it"]
fn a_new_cache() {
    needs_rust_src!();
    let folder = Project::empty("cache");
    // The cache may lie within a workspace.
    folder.write("Cargo.toml", "[workspace]").write("temporary/.keep", "");
    let (cache, temporary) = (folder.root.join("cache"), folder.root.join("temporary"));
    let touched = || temporary.metadata().unwrap().modified().unwrap();
    let at_first = touched();
    let build = |project: &Project| {
        let build = Build::of(project).with("RELEASE", untried::RELEASE);
        build.with("DX_CACHE_DIR", &cache).with("TMPDIR", &temporary)
    };

    // These two have target folders of their own, so they share only the cache. They leave out
    // dx-std, whose macros would be compiled for each, and so fail once the sysroot is built.
    let [left, right] = ["cache_left", "cache_right"].map(Project::empty);
    for project in [&left, &right] {
        project.package(".", "bare", "#![no_std]\nextern crate alloc;", "[workspace]");
    }
    let apart =
        |project: &Project| build(project).with("INNER_TARGET", project.root.join("target"));

    // From Rust 1.97 on, `std` needs no registry.
    if !dx_build::__private::rust_src().unwrap().join("vendor").exists() {
        let offline = apart(&left).without_registry().start();
        offline.fails_with(&["build once with access", "the registry is out of reach"]);
    }
    untried::a_rejected_flag_is_named(apart(&left));
    let orphans = apart(&left).kill_at("core");
    for running in [&left, &right].map(|it| apart(it).with("NOTES", &folder.root).start()) {
        running.fails_with(&["dx-std must be under"]);
    }
    drop(orphans);
    let compiled = fs::read_to_string(folder.root.join("compiled")).unwrap();
    assert_eq!(compiled.lines().filter(|name| *name == "core").count(), 1);
    let mut sysroots = cache.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let sysroot = sysroots.find(|folder| folder.join("lib").exists()).unwrap();
    assert!(!sysroot.join("work").exists());

    untried::what_is_new_is_an_error(build);
    assert_eq!(touched(), at_first, "something used the temporary folder");

    cut_short(&entry(&sysroot.join("lib/rustlib/nvptx64-nvidia-cuda/lib"), "liballoc"));
    let again = apart(&left).with("CRATES", "core").with("ADD", "--built-again");
    again.start().fails_with(&["cannot build `core`", "built-again"]);
    fs::remove_dir_all(cache).unwrap();
}

#[test]
fn a_cache_that_cannot_be_used_is_named() {
    needs_rust_src!();
    let project = Project::new("no_cache", &writing("x"), "");
    let with = |cache: &Path| Build::of(&project).with("DX_CACHE_DIR", cache).start();
    with(&project.root.join("build.rs/cache")).fails_with(&["build.rs/cache", "set DX_CACHE_DIR"]);
    with("cache".as_ref()).fails_with(&["DX_CACHE_DIR is cache", "absolute"]);
}

#[test]
fn the_rustc_of_a_killed_build_keeps_a_later_one_waiting() {
    needs_rust_src!();
    let project = Project::new("orphaned", &writing("1_000_001"), "");
    let orphans = Build::of(&project).kill_at("orphaned");
    assert!(File::open(scratch().join("target/dx/lock")).unwrap().try_lock().is_err());

    let later = Build::of(project.edit("src/lib.rs", "1_000_001", "1_000_002")).start();
    drop(orphans);
    later.passes_with(&["1000002"]);
}
