//! Lets the doctests hold kernels. They run on the CPU backend, so they need no PTX.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=DX_PTX_DIR=");
}
