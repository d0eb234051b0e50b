//! A crate of kernels for Rust-CUDA, moved to dx as the manual says.

use crate::user::*;

/// It starts as cuda_std 0.2 demands, and nothing in it knows of dx.
const LIBRARY: &str = r#"#![cfg_attr(target_os = "cuda", no_std, feature(register_attr), register_attr(nvvm_internal))]
#![allow(unexpected_cfgs)]

#[doc = include_str!("../build.rs")]
mod scale;

use cuda_std::prelude::*;

#[kernel]
#[allow(improper_ctypes_definitions, clippy::missing_safety_doc)]
pub unsafe fn saxpy(a: f32, x: &[f32], y: *mut f32) {
    let i = thread::index_1d() as usize;
    if i < x.len() {
        unsafe { *y.add(i) += scale::by(a, x[i]) };
    }
}
"#;

const SCALE: &str = "#[allow(unused_imports)] use cuda_std::GpuFloat;
pub fn by(a: f32, x: f32) -> f32 { a * x }";

#[test]
#[ignore = "it builds all of dx again; `cargo xtask test --long` runs it"]
fn a_crate_for_cuda_std_runs_unchanged() {
    if lacks_rust_src() || lacks_opencl() {
        return;
    }
    let user = User::library_package("ported");
    user.edit("ported/Cargo.toml", "dx-std = {", "cuda_std = { package = 'dx-cuda-std',");
    user.edit("ported/Cargo.toml", "/dx-std\"", "/dx-cuda-std\"");
    user.write("ported/src/lib.rs", LIBRARY);
    user.write("ported/src/scale.rs", SCALE);
    user.edit("ported/src/main.rs", "queue.launch(", "unsafe { queue.launch_unsafe(");
    user.edit("ported/src/main.rs", "&mut y))?;", "&mut y))? };");
    let run = |backend| {
        let mut run = user.cargo("ported", &["run", "--offline", "--features", "opencl"]);
        let (_, printed, log) = run.env("DX_BACKEND", backend).outcome();
        printed + &log
    };
    for backend in ["opencl", "cpu"] {
        let all = run(backend);
        assert_has(&all, &[&format!("{RESULT} {backend} 0")]);
        assert!(!all.contains("warning"), "{all}");
    }

    // The GPU build reads a copy of the root, but follows and names the real files.
    user.edit("ported/src/scale.rs", "a * x", "a * x.exp2()");
    let warning = "src/scale.rs:2: in `ported::scale::by`, `exp2` is std's on the CPU backend";
    assert_has(&run("opencl"), &["[14.0, 18.0, 26.0, 42.0] from opencl 0", warning]);
    user.edit("ported/src/lib.rs", "x[i]", "x[i + 1]");
    assert_has(&run("opencl"), &["at src/lib.rs:14:", "index out of bounds"]);

    for (statement, parts) in [
        ("cuda_std::misc::clock();", ["only NVIDIA's hardware", "use events"]),
        ("#[cuda_std::address_space(global)] static mut N: u32 = 0;", ["own copy", "in a buffer"]),
        ("core::hint::black_box(Box::new(i));", ["ported::saxpy", "heap"]),
        (
            "#[cuda_std::address_space(shared)] static R: Option<&u8> = None;",
            ["unwritten", "`static mut`"],
        ),
        ("#[cuda_std::address_space(shared)] static mut S: f32 = 2.0;", ["unwritten", "zeros"]),
        (
            "#[cuda_std::address_space(shared)] static mut S: f32 = f32::MAX; unsafe { *y = S };",
            ["`ported::saxpy::S`", "not zero"],
        ),
    ] {
        user.write("ported/src/lib.rs", &LIBRARY.replace("if i <", &format!("{statement} if i <")));
        assert_has(&run("opencl"), &parts);
    }

    // Without `no_std`, `println!` could be std's too.
    let hosted = LIBRARY.replace("no_std, ", "").replace("if i <", "println!(\"#{i}\"); if i <");
    user.write("ported/src/lib.rs", &hosted);
    assert_has(&run("opencl"), &["#3", "from opencl 0"]);

    // On the CPU backend each of these would race.
    user.write("ported/src/lib.rs", LIBRARY);
    let shared = "#[cfg_attr(target_os = \"cuda\", cuda_std::address_space(shared))]
        static mut LAST: f32 = 0.0;
        pub fn by(_: f32, x: f32) -> f32 { unsafe { core::ptr::replace(&raw mut LAST, x) } }";
    user.write("ported/src/scale.rs", shared);
    assert_has(&run("opencl"), &["src/scale.rs:2", "without `cfg_attr`"]);
    user.edit("ported/src/scale.rs", "cfg_attr(target_os = \"cuda\", ", "");
    let own = "shared)]\n static mut LAST: f32 = 0.0;
        #[dx_std::dx_global] fn own() { by(0.0, 0.0); }";
    user.edit("ported/src/scale.rs", "shared))]\n        static mut LAST: f32 = 0.0;", own);
    let dx_std = format!("[dependencies]\ndx-std.path = '{}/dx-std'", repository().display());
    user.edit("ported/Cargo.toml", "[dependencies]", &dx_std);
    assert_has(&run("opencl"), &["`ported::scale::own`", "would share `ported::scale::LAST`"]);
}
