//! `cargo dx new`, and the package that it makes.

use std::fs;

use crate::user::*;

#[test]
fn a_new_package_is_clean_and_runs_on_each_backend_offline() {
    let user = User::package("first-steps");
    let cargo = |words: &[&str]| user.cargo("first-steps", words);
    assert_has(&cargo(&["run", "--offline"]).passes(), &[NEW_RESULT, "cpu 0"]);
    let quick_builds = "[profile.dev.package.\"*\"]\ndebug = false\n";
    assert_has(&user.read("first-steps/Cargo.toml"), &[quick_builds]);

    cargo(&["fmt", "--check"]).passes();
    let clippy = ["clippy", "--offline", "--all-targets", "--", "-Dwarnings", "-Dmissing-docs"];
    for words in [&["check", "--offline"][..], &clippy, &["doc", "--offline", "--no-deps"]] {
        let (code, _, log) = cargo(words).outcome();
        assert!(code == Some(0) && !log.contains("warning"), "{log}");
    }

    if lacks_rust_src() || lacks_opencl() {
        return;
    }
    let with_all = |verb| cargo(&[verb, "--offline", "--features", "opencl,cuda"]);
    assert_has(&with_all("run").env("DX_BACKEND", "opencl").passes(), &[NEW_RESULT, "opencl 0"]);
    assert_has(&with_all("test").passes(), &["every_device_agrees ... ok"]);
    match with_all("run").env("DX_BACKEND", "cuda").outcome() {
        (Some(0), printed, _) => assert_has(&printed, &[NEW_RESULT, "cuda 0"]),
        (_, _, log) => assert_has(&log, &["Running", "Error: CUDA did not start"]),
    }

    // The builds have added only the lock file, and only the manifest knows where dx is.
    let listing = ["ls-files", "--others", "--exclude-standard"];
    let files = user.command("git", "first-steps", &listing).passes();
    let made = ".cargo/config.toml .cargo/cuda/lib64/libcuda.so .gitignore Cargo.lock Cargo.toml \
                build.rs src/main.rs";
    assert_eq!(Vec::from_iter(files.lines()).join(" "), made);
    for file in files.lines().filter(|&file| file != "Cargo.toml") {
        let text = user.read(&format!("first-steps/{file}"));
        let paths = [&user.home, repository()].map(|path| path.to_str().unwrap());
        assert!(!paths.iter().any(|path| text.contains(path)), "{file} has a path: {text}");
    }
}

#[test]
fn members_of_a_workspace_may_use_each_others_kernels() {
    let user = User::new();
    let root = "[workspace]\nresolver = '3'\n[workspace.package]\nedition = '2021'\n\
                [profile.dev]\nopt-level = 1\n";
    user.write("the work/Cargo.toml", root);
    user.write("the work/.cargo/config.toml", "[env]\nOWN = 'kept'");
    user.dx("the work", &["new", "crates/base"]).passes();
    user.dx(".", &["new", "the work/crates/top"]).passes();
    user.dx("the work", &["new", "more/top"]).fails_with(&["this workspace has a `top`"]);
    assert!(!user.has("the work/more") && !user.has("the work/crates/top/.cargo"));
    assert_has(&user.read("the work/Cargo.toml"), &["\"crates/base\"", "\"crates/top\""]);
    assert_has(&user.read("the work/.cargo/config.toml"), &["OWN = 'kept'"]);
    assert_has(&user.dx("the work/crates/top", &["doctor"]).printed(), &["ok cuda link"]);

    let (base, top) = ("the work/crates/base", "the work/crates/top");
    user.make_library(base);
    user.make_library(top);
    let twice = "pub fn twice(x: f32) -> f32 { 2.0 * x }\n/// Computes";
    user.edit(&format!("{base}/src/lib.rs"), "/// Computes", twice);
    user.edit(
        &format!("{top}/Cargo.toml"),
        "[dependencies]",
        "[dependencies]\nbase.path = '../base'",
    );
    user.edit(&format!("{top}/src/lib.rs"), "a * x[i]", "base::twice(a) * x[i]");
    let both = "queue.launch(Launch::cover(4), base::saxpy, (100.0, &x, &mut y))?;\nprintln!";
    user.edit(&format!("{top}/src/main.rs"), "println!", both);

    if lacks_rust_src() || lacks_opencl() {
        return;
    }
    user.lock("the work");
    let mut run = user.cargo("the work", &["run", "--offline", "-p", "top", "-F", "opencl"]);
    let (_, printed, log) = run.outcome();
    assert_has(&(printed + &log), &["[114.0, 218.0, 322.0, 426.0] from opencl 0"]);
    assert!(!log.contains("warning"), "{log}");
}

#[test]
fn bad_names_make_nothing() {
    let user = User::new();
    for (name, words) in [
        ("MyKernels", "such as `mykernels`"),
        ("my kernels", "such as `my-kernels`"),
        ("two__lines", "such as `two-lines`"),
        ("3d", "start with a letter"),
        ("größe", "a to z"),
        ("loop", "keyword"),
        ("build", "conflicts"),
        ("core", "a crate of Rust or dx"),
        ("dx-runtime", "a crate of Rust or dx"),
        ("absent/../other", "does not exist"),
        ("", "required"),
    ] {
        user.dx(".", &["new", name]).fails_with(&[words]);
    }
    assert_eq!(fs::read_dir(&user.home).unwrap().count(), 1);
}

#[test]
fn only_an_empty_folder_is_filled() {
    let user = User::new();
    user.write("full/src/lib.rs", "mine");
    user.write("file", "mine too");
    std::os::unix::fs::symlink("nowhere", user.home.join("link")).unwrap();
    for name in ["full", "file", "link"] {
        user.dx(".", &["new", name]).fails_with(&["is not an empty folder"]);
    }
    user.dx(".", &["new", "file/inside"]).fails_with(&["file/inside"]);
    assert_eq!([user.read("full/src/lib.rs"), user.read("file")], ["mine", "mine too"]);
    assert!(!user.has("full/Cargo.toml"));

    fs::create_dir(user.home.join("empty")).unwrap();
    user.dx("empty", &["new", "."]).passes();
    assert_has(&user.read("empty/src/main.rs"), &["#[dx_global]"]);
}
