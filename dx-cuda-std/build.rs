//! Passes on whether a GPU backend is on, since cargo tells that only to dx-std's direct
//! dependents.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let ptx = std::env::var("DEP_DX_STD_PTX").expect("dx-std's build script sets it");
    println!("cargo::metadata=ptx={ptx}");
    // The kernels in this crate's doctests need no PTX.
    println!("cargo::rustc-env=DX_PTX_DIR=");
}
