//! One module for each command.

pub mod build_ptx;
#[cfg(feature = "__devices")]
pub mod devices;
#[cfg(feature = "__devices")]
pub mod doctor;
pub mod init;
#[cfg(feature = "__devices")]
pub mod inspect;
pub mod new;
pub mod setup;

const INSTALL_RUST: &str = concat!(
    "install Rust ",
    env!("CARGO_PKG_RUST_VERSION"),
    " or later, as with `rustup default stable`"
);

/// Shows how to use each backend with a command such as `cargo run`.
fn print_next_steps(command: &str) {
    let row = |command: &str, comment: &str| [command.to_owned(), comment.to_owned()];
    let mut rows = Vec::new();
    if dx_build::__private::rust_src().is_err() {
        rows.push(row("cargo dx setup", "# gets rust-src, for opencl and cuda"));
    }
    rows.push(row(command, "# on the CPU"));
    rows.extend(["opencl", "cuda"].map(|it| row(&format!("{command} --features {it}"), "")));
    crate::output::table("    ", &rows);
}
