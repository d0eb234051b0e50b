//! A package or a machine that is set up wrongly gets a message with the fix.

use crate::project::{Outcome, Project, assert_has, dx, library, needs_rust_src, writing};

#[test]
fn dx_std_must_be_a_direct_dependency() {
    let project = Project::empty("indirect");
    let manifest = format!(
        "[workspace]\n[build-dependencies]\n{}[dependencies]\nmiddle.path = 'middle'",
        dx("dx-build")
    );
    project
        .package(".", "indirect", "", &manifest)
        .write("build.rs", "fn main() { dx_build::build() }");
    project.package("middle", "middle", "", &format!("[dependencies]\n{}", dx("dx-std")));
    project.check().failed_with(&["must depend on dx-std directly"]);
}

#[test]
fn a_missing_rust_src_gives_the_command() {
    let project = Project::new("sourceless", &writing("x"), "");
    // The script also stands in for a rustc whose sysroot is empty.
    project.write(
        "build.rs",
        r#"use std::env::*;
        fn main() {
            if let Ok(rustc) = var("REAL_RUSTC") {
                std::process::Command::new(rustc).arg("--sysroot=.").args(args().skip(1)).status().unwrap();
                return;
            }
            unsafe { set_var("REAL_RUSTC", var("RUSTC").unwrap()) };
            unsafe { set_var("RUSTC", current_exe().unwrap()) };
            dx_build::build()
        }"#,
    );
    let mut cargo = project.cargo("check");
    cargo.env("DX_CACHE_DIR", project.root.join("cache")).env_remove("DX_RUST_SRC");
    Outcome::of(&mut cargo).failed_with(&["`rustup component add rust-src`"]);
    Outcome::of(cargo.env("DX_RUST_SRC", &project.root)).failed_with(&["not the `library` folder"]);
}

#[test]
fn what_only_std_has_gets_its_fix() {
    needs_rust_src!();
    let project = Project::new("stds", &writing("{ println!(); x }"), "");
    assert_refused(&project, &["`dx_println!`"]);
}

#[test]
fn a_compile_error_shows_the_users_line() {
    needs_rust_src!();
    let project = Project::new("broken", &writing("1.5"), "");
    project.check().failed_with(&[
        "does not compile for the GPU",
        "mismatched types",
        "--> src/lib.rs:3:",
    ]);
}

#[track_caller]
fn assert_refused(project: &Project, parts: &[&str]) {
    assert_has(&project.compile().err().expect("the build passed"), parts);
}

#[test]
fn an_item_that_only_the_host_has_is_named() {
    needs_rust_src!();
    let source = library("#[dx_host] extern crate std;\npub use std::vec::Vec;");
    let project = Project::new("host_item", &source, "");
    assert_refused(&project, &["src/lib.rs:4", "put `#[dx_host]` on an item that needs one"]);
}

#[test]
fn a_dependency_that_needs_an_operating_system_is_named() {
    needs_rust_src!();
    let project = Project::new("std_user", &writing("x"), "hosted.path = 'hosted'");
    project.package("hosted", "hosted", "", "[dependencies]\nsockets.path = '../sockets'");
    project.package("sockets", "sockets", "pub use std::os::unix::net::UnixStream;", "");
    let table = "[target.'cfg(not(target_arch = \"nvptx64\"))'.dependencies]";
    assert_refused(
        &project,
        &[
            "dependency `hosted` does not compile",
            "needs `sockets`",
            table,
            "hosted = { path = \"hosted\" }",
        ],
    );

    project.edit("Cargo.toml", "hosted.path", &format!("{table}\nhosted.path"));
    assert_eq!(project.compile().unwrap().kernels().count(), 1);
}

#[test]
fn the_panic_handler_is_dxs() {
    needs_rust_src!();
    let source = library("#[panic_handler] fn stop(_: &core::panic::PanicInfo) -> ! { loop {} }");
    let project = Project::new("handlers", &source, "");
    assert_refused(&project, &["duplicate lang item `panic_impl`", "`dx_std` depends on"]);
}

#[test]
fn a_library_may_have_no_kernels_and_be_a_cdylib() {
    needs_rust_src!();
    let project = Project::new(
        "bare",
        "#![no_std]",
        "[lib]\nname = 'other'\ncrate-type = ['cdylib', 'rlib']",
    );
    assert_eq!(project.compile().unwrap().kernels().count(), 0);
}
