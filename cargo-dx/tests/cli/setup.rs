//! `cargo dx setup`, on made-up machines.

use crate::machine::Machine;
use crate::user::*;

#[test]
fn rustup_is_asked_first_and_once() {
    let machine = Machine::with(&["rustc", "rustup", "micromamba"]);
    let in_sysroot = ["/sysroot/lib/rustlib/src/rust/library"];
    assert_has(&machine.dx(".", &["setup"]).passes(), &in_sysroot);
    assert_has(&machine.dx(".", &["setup"]).env("RUSTUP_FAILS", "1").passes(), &in_sysroot);
    assert!(!machine.user.has("asked"));
}

#[test]
fn conda_forge_is_next_and_half_a_download_does_not_count() {
    let machine = Machine::with(&["rustc", "rustup", "micromamba"]);
    let mut setup = machine.dx(".", &["setup"]);
    setup.env("RUSTUP_FAILS", "1").env("MICROMAMBA_FAILS", "1");
    setup.fails_with(&["component download failed", "the download broke off"]);
    machine.dx(".", &["doctor"]).fails_with(&["FAILED rust-src"]);

    let version = dx_build::__private::rustc_version().unwrap();
    let cached = format!("/.cache/dx/rust-src-{version}/lib/rustlib/src/rust/library");
    assert_has(&setup.env_remove("MICROMAMBA_FAILS").passes(), &[&cached]);
    assert_has(&machine.user.read("asked"), &[&format!("conda-forge rust-src={version}")]);
    assert_has(&machine.dx(".", &["doctor"]).printed(), &["ok rust-src", &cached]);
}

#[test]
fn with_no_way_to_get_it_the_fix_is_given() {
    let fixes = ["cannot run rustup", "apt install rust-src", "DX_RUST_SRC"];
    Machine::with(&["rustc"]).dx(".", &["setup"]).fails_with(&fixes);
    Machine::with(&[]).dx(".", &["setup"]).fails_with(&["install Rust 1."]);
}

#[test]
fn linking_cuda_keeps_the_users_configuration() {
    let machine = Machine::with(&["rustc", "rustup"]);
    let (user, config) = (&machine.user, "own/.cargo/config.toml");
    let link = |folder| machine.dx(folder, &["setup", "--link-cuda"]);
    link(".").fails_with(&["could not find `Cargo.toml`"]);

    user.cargo(".", &["new", "own"]).passes();
    for text in ["env = { A = 'b' }", "[env]\nCUDA_LIBRARY_PATH = '/mine'"] {
        user.write(config, text);
        link("own").fails_with(&["config.toml", "[env.CUDA_LIBRARY_PATH]"]);
        assert!(user.read(config) == text && !user.has("own/.cargo/cuda"));
    }

    user.write(config, "[env]\nA = 'b' # mine");
    link("own").passes();
    let once = user.read(config);
    link("own").passes();
    assert!(once.starts_with("[env]\nA = 'b' # mine\n") && user.read(config) == once, "{once}");
}
