//! Tells the build script of each kernel crate whether a GPU backend is on, and sets
//! `cfg(dx_check)` for dx-std's host build when check mode is on.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let ptx = std::env::var_os("CARGO_FEATURE___PTX").is_some();
    println!("cargo::metadata=ptx={ptx}");
    println!("cargo::rustc-check-cfg=cfg(dx_check)");
    let gpu = std::env::var("CARGO_CFG_TARGET_ARCH").as_deref() == Ok("nvptx64");
    if std::env::var_os("CARGO_FEATURE___CHECK").is_some() && !gpu {
        println!("cargo::rustc-cfg=dx_check");
    }
    // The kernels in this crate's doctests need no PTX.
    println!("cargo::rustc-env=DX_PTX_DIR=");
}
