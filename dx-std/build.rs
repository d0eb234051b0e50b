//! Tells the build script of each kernel crate whether a GPU backend is on.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let ptx = std::env::var_os("CARGO_FEATURE___PTX").is_some();
    println!("cargo::metadata=ptx={ptx}");
    // The kernels in this crate's doctests need no PTX.
    println!("cargo::rustc-env=DX_PTX_DIR=");
}
