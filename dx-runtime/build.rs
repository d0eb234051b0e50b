//! Sets a `cfg` for each backend that is built: `dx_cpu`, `dx_check`, `dx_cuda` and `dx_opencl`.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // The GPU build of a program compiles its host code too, to find what it launches. There this
    // crate has its whole API and no backend, whatever its features.
    let is_gpu_build = env::var("CARGO_CFG_TARGET_ARCH").as_deref() == Ok("nvptx64");
    for feature in ["cpu", "check", "cuda", "opencl"] {
        println!("cargo::rustc-check-cfg=cfg(dx_{feature})");
        let is_on = env::var_os(format!("CARGO_FEATURE_{}", feature.to_uppercase())).is_some();
        if is_on && !is_gpu_build {
            println!("cargo::rustc-cfg=dx_{feature}");
        }
    }
    // The kernels in the doctests run on the CPU backend, so they need no PTX.
    println!("cargo::rustc-env=DX_PTX_DIR=");
}
