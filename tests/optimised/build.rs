//! Sets what dx-build would for an optimised package, but never starts a GPU build.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=DX_PTX_DIR=");
    println!("cargo::rustc-env=DX_OPTIMISED=1");
}
