//! `cargo dx build-ptx`, and how packages and features are chosen.

use std::fs;

use dx_runtime::{Backend, Device, Launch, Module};

use crate::user::*;

#[test]
fn the_file_is_for_the_arch_and_loads() {
    if lacks_rust_src() {
        return;
    }
    let (user, file) = (User::library_package("stored"), target().join("ptx/stored.ptx"));
    let build =
        |words: &[&str]| user.dx("stored/src", &[&["build-ptx", "--offline"], words].concat());
    assert_eq!(build(&[]).passes(), format!("{}\n  stored::saxpy\n", file.display()));
    let plain = fs::read_to_string(&file).unwrap();
    assert_has(&plain, &["format=1", ".version 7.1\n.target sm_70\n"]);

    for arch in ["sm_61", "sm_91", "90", "gfx1100"] {
        build(&["--arch", arch]).fails_with(&["invalid value", "sm_90a"]);
    }
    user.edit("stored/src/lib.rs", "a * x[i]", "a * x");
    build(&[]).fails_with(&["does not compile for the GPU", "src/lib.rs:11"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), plain);
    user.edit("stored/src/lib.rs", "+= a * x;", "+= a * x[i];");

    build(&["--arch", "sm_90"]).passes();
    if !lacks_program("ptxas") {
        let assemble = |arch| {
            let mut ptxas = user.command("ptxas", ".", &["-arch", arch, "-o", "out.cubin"]);
            ptxas.arg(&file).output().unwrap().status.success()
        };
        assert_eq!(["sm_89", "sm_90"].map(assemble), [false, true]);
    }
    if !lacks_opencl() {
        let device = Device::open(Backend::OpenCl, 0).unwrap();
        let (queue, module) = (device.queue().unwrap(), Module::load(&device, &file).unwrap());
        let (x, mut y) = (queue.upload(&[1f32, 2.0]).unwrap(), queue.zeros::<f32>(2).unwrap());
        let mut call = module.function("saxpy").unwrap().new_call();
        call.set(0, 3f32).unwrap().set(1, &x).unwrap().set(2, &mut y).unwrap();
        queue.call(Launch::cover(2), &mut call).unwrap();
        drop(call);
        assert_eq!(queue.download(&y).unwrap(), [3.0, 6.0]);
    }
}

#[test]
fn packages_and_features_are_chosen_as_in_cargo() {
    if lacks_rust_src() {
        return;
    }
    let user = User::new();
    user.dx(".", &["build-ptx"]).fails_with(&["could not find `Cargo.toml`"]);
    user.write("Cargo.toml", "[workspace]\nresolver = '3'\n[profile.dev]\nopt-level = 1");
    user.cargo(".", &["new", "host"]).passes();
    user.dx(".", &["build-ptx"]).fails_with(&["no kernels here", "`cargo dx init`"]);
    for name in ["near", "far"] {
        user.dx(".", &["new", name]).passes();
        user.make_library(name);
    }
    user.lock(".");
    user.edit("far/Cargo.toml", "[features]", "[features]\nextra = []");
    let gated =
        "#[cfg(feature = \"extra\")] #[dx_global] pub fn extra() {}\n#[cfg(feature = \"cpu\")]";
    user.edit("far/src/lib.rs", "/// Computes", &format!("{gated}\n/// Computes"));

    let build = |folder, words: &str| {
        user.dx(folder, &Vec::from_iter(["build-ptx"].into_iter().chain(words.split_whitespace())))
    };
    for (folder, words, kernels) in [
        (".", "", "far::saxpy near::saxpy"),
        ("near", "", "near::saxpy"),
        ("near", "--workspace --exclude near", "far::saxpy"),
        ("host", "-p far@0.1.0 -p near -F extra,cpu", "far::extra far::saxpy near::saxpy"),
        (".", "--manifest-path far/Cargo.toml --no-default-features -F far/extra", "far::extra"),
        ("far", "--all-features", "far::extra far::saxpy"),
    ] {
        let printed = build(folder, words).passes();
        let mut listed = Vec::from_iter(printed.lines().filter_map(|it| it.strip_prefix("  ")));
        listed.sort();
        assert_eq!(listed.join(" "), kernels, "for `{words}` in {folder}");
    }
    build("host", "").fails_with(&["no kernels here", "with -p, choose from `far`, `near`"]);
    build(".", "-p host").fails_with(&["`host` has no kernels"]);
    build(".", "-p absent").fails_with(&["no package `absent`", "`far`, `near`"]);
    build("near", "-F extra").fails_with(&["the feature `extra`", "`cpu`, `cuda`"]);

    user.dx(".", &["inspect", "saxpy"]).fails_with(&["any of", "far::saxpy\n near::saxpy"]);
    assert_has(&user.dx(".", &["inspect", "near::saxpy"]).passes(), &["near/src/lib.rs:11:19"]);
}

#[test]
fn a_binary_or_an_example_can_be_chosen() {
    if lacks_rust_src() {
        return;
    }
    let user = User::library_package("many");
    for file in ["src/bin/first", "src/bin/second", "examples/shown"] {
        let text = "#[dx_std::dx_global] fn own() {} fn main() {}";
        user.write(&format!("many/{file}.rs"), text);
    }
    let build = |words: &[&str]| user.dx("many", &[&["build-ptx", "--offline"], words].concat());
    assert_has(&build(&[]).passes(), &["ptx/many.ptx\n many::saxpy\n"]);
    assert_has(&build(&["--bin", "second"]).passes(), &["ptx/bin/second.ptx\n second::own\n"]);
    assert_has(&build(&["--example", "shown"]).passes(), &["examples/shown.ptx\n shown::own\n"]);
    build(&["--bin", "third"]).fails_with(&["no `--bin third`", "`first`, `many`, `second`"]);
    user.dx("many", &["inspect", "own"]).fails_with(&["no kernel `own`", "--bin"]);

    fs::remove_file(user.home.join("many/src/lib.rs")).unwrap();
    build(&[]).fails_with(&["several binaries", "with --bin, choose from `first`, `second`"]);
    build(&["--lib"]).fails_with(&["`many` has no library"]);
    user.edit("many/Cargo.toml", "[package]", "[package]\ndefault-run = 'first'");
    assert_has(&build(&[]).passes(), &["ptx/many.ptx\n first::own\n"]);
}
