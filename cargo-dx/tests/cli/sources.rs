//! The places that a new package can take dx from.

use std::fs;
use std::path::{Path, PathBuf};

use crate::user::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// An empty folder whose path is the same in every run, so that cargo can reuse its builds.
fn emptied(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cargo-dx").join(name);
    drop(fs::remove_dir_all(&folder));
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// The program with the record that `cargo install` leaves. To build it again would take minutes.
fn installed(name: &str, source: &str) -> PathBuf {
    let bin = emptied(&format!("{name}/bin"));
    let record = format!("[v1]\n'cargo-dx {VERSION} ({source})' = ['cargo-dx']");
    fs::write(bin.with_file_name(".crates.toml"), record).unwrap();
    fs::hard_link(PROGRAM, bin.join("cargo-dx")).unwrap();
    bin.join("cargo-dx")
}

fn runs_on_opencl(user: &User, package: &str) {
    let mut run = user.cargo(package, &["run", "--offline", "--features", "opencl"]);
    assert_has(&run.passes(), &[NEW_RESULT, "opencl 0"]);
}

#[test]
fn a_path_is_written_as_it_was_given() {
    let (user, dx) = (User::new(), repository().to_str().unwrap());
    user.dx(".", &["new", "absolute", "--dx-path", dx]).passes();
    assert_has(&user.read("absolute/Cargo.toml"), &[&format!("path = \"{dx}/dx-std\"")]);

    for name in ["dx-build", "dx-kernels", "dx-runtime", "dx-std"] {
        user.write(&format!("a \"copy\"/{name}/Cargo.toml"), "");
    }
    user.dx(".", &["new", "deep/relative", "--dx-path", "a \"copy\""]).passes();
    let manifest: toml::Table = user.read("deep/relative/Cargo.toml").parse().unwrap();
    let path = manifest["build-dependencies"]["dx-build"]["path"].as_str();
    assert_eq!(path, Some("../../a \"copy\"/dx-build"));
}

#[test]
fn a_bad_source_makes_nothing() {
    let user = User::new();
    let new = |words: &[&str]| user.dx(".", &[&["new", "never"], words].concat());
    new(&["--dx-path", "absent"]).fails_with(&["absent is not dx's repository"]);
    new(&["--dx-path", "."]).fails_with(&["the folder that holds dx-runtime"]);
    new(&["--dx-git", "/some/folder"]).fails_with(&["not a URL", "file:///"]);
    new(&["--dx-git", "file:///dx", "--dx-path", "."]).fails_with(&["cannot be used with"]);
    assert!(!user.has("never"));
}

#[test]
#[ignore = "it builds all of dx again; `cargo xtask test --long` runs it"]
fn dx_from_git_runs() {
    if lacks_rust_src() || lacks_opencl() {
        return;
    }
    // The files as they are now, in a commit whose name depends on nothing else.
    let (user, folder) = (User::new(), emptied("dx.git"));
    let git = |words: &[&str]| {
        let mut git = user.command("git", ".", words);
        git.current_dir(repository()).env("GIT_DIR", &folder).env("GIT_WORK_TREE", repository());
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "dx").env(format!("GIT_{role}_EMAIL"), "");
            git.env(format!("GIT_{role}_DATE"), "2000-01-01T00:00:00Z");
        }
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").passes()
    };
    git(&["init"]);
    git(&["add", "Cargo.toml", "README.md", "dx-*/Cargo.toml", "dx-*/build.rs", "dx-*/src/*"]);
    git(&["add", "internal/*/Cargo.toml", "internal/*/src/*"]);
    git(&["commit", "--message=dx"]);
    git(&["config", "--unset", "core.worktree"]);
    git(&["config", "core.bare", "true"]);
    let url = format!("file://{}", folder.display()).replace(' ', "%20");
    let revision = git(&["rev-parse", "HEAD"]).trim().to_owned();

    user.dx(".", &["new", "given", "--dx-git", &url]).passes();
    assert_has(&user.read("given/Cargo.toml"), &[&format!("dx-std = {{ git = \"{url}\" }}")]);

    let program = installed("from-git", &format!("git+{url}?branch=main#{revision}"));
    user.command(program, ".", &["dx", "new", "from-git"]).passes();
    let pinned = format!("dx-std = {{ git = \"{url}\", rev = \"{revision}\" }}");
    assert_has(&user.read("from-git/Cargo.toml"), &[&pinned]);
    user.lock("from-git");
    user.cargo("from-git", &["fetch", "--target=host-tuple"]).passes();
    runs_on_opencl(&user, "from-git");
}

#[test]
#[ignore = "it builds all of dx again; `cargo xtask test --long` runs it"]
fn dx_from_its_published_crates_runs() {
    if lacks_rust_src() || lacks_opencl() {
        return;
    }
    let (user, unpacked) = (User::new(), emptied("crates"));
    let program = installed("from-registry", "registry+file:///crates.io-index");
    user.command(program, ".", &["dx", "new", "from-crates"]).passes();
    let by_version = format!("dx-std = {{ version = \"{VERSION}\" }}");
    assert_has(&user.read("from-crates/Cargo.toml"), &[&by_version]);
    user.lock("from-crates");

    let crates = [
        "dx-abi",
        "dx-build",
        "dx-kernels",
        "dx-llvm",
        "dx-macros",
        "dx-ptx",
        "dx-runtime",
        "dx-std",
        "cargo-dx",
    ];
    let mut package = user.cargo(".", &["package", "--offline", "--no-verify", "--allow-dirty"]);
    package.arg("--exclude-lockfile").args(crates.map(|name| format!("--package={name}")));
    package.current_dir(repository()).passes();
    let mut patches = user.read(".cargo/config.toml") + "[patch.crates-io]\n";
    for name in crates {
        let file = target().join(format!("package/{name}-{VERSION}.crate"));
        user.command("tar", ".", &["-xzf"]).arg(file).arg("-C").arg(&unpacked).passes();
        if name != "cargo-dx" {
            patches += &format!("{name}.path = '{}/{name}-{VERSION}'\n", unpacked.display());
        }
    }
    user.write(".cargo/config.toml", &patches);
    runs_on_opencl(&user, "from-crates");

    // cargo-dx also includes files that are not Rust modules, so its crate must hold them all.
    for folder in ["src", "template"] {
        let packaged = unpacked.join(format!("cargo-dx-{VERSION}/{folder}"));
        let own = repository().join("cargo-dx").join(folder);
        user.command("diff", ".", &["-r"]).args([own, packaged]).passes();
    }
}

#[test]
fn another_registry_is_named() {
    let (user, index) = (User::new(), "sparse+file:///own/index/");
    user.command(installed("from-own", index), ".", &["new", "private"]).passes();
    assert_has(&user.read("private/Cargo.toml"), &[&format!("registry-index = \"{index}\"")]);
}
