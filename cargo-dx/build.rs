//! Sets `DX_PTX_DIR` to nothing, so that the library's kernels build for the CPU backend without
//! dx-build or rust-src. It also records whether this is a published crate.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=DX_PTX_DIR=");
    let is_packaged = std::path::Path::new("Cargo.toml.orig").exists();
    println!("cargo::rustc-env=DX_IS_PACKAGED={is_packaged}");
}
