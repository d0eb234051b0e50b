//! Compiles a crate's kernels for the GPU.

/// Call it from `build.rs`.
pub fn build() {
    println!("cargo::rustc-env=DX_PTX_DIR=");
}
