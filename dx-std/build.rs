//! Tells the build script of each kernel crate whether a GPU backend is on, and dx-std whether
//! the profile puts build time before speed.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let ptx = std::env::var_os("CARGO_FEATURE___PTX").is_some();
    println!("cargo::metadata=ptx={ptx}");
    println!("cargo::rustc-check-cfg=cfg(dx_quick_build)");
    if matches!(std::env::var("OPT_LEVEL").as_deref(), Ok("0" | "1")) {
        println!("cargo::rustc-cfg=dx_quick_build");
    }
    // The kernels in this crate's doctests need no PTX.
    println!("cargo::rustc-env=DX_PTX_DIR=");
}
