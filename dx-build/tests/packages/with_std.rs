//! A library may use `std`, as long as no kernel reaches what a GPU lacks.

use crate::project::{Project, assert_has, needs_rust_src, repository, writing};

/// A library with `std`, whose kernel writes `value`.
fn with_std(value: &str) -> String {
    writing(value).replace("#![no_std]", "")
}

#[test]
fn host_code_and_exact_float_methods_compile() {
    needs_rust_src!();
    let host =
        "pub fn report() { std::thread::spawn(|| println!(\"{:?}\", std::fs::read(\"a\"))); }";
    let source = with_std("hosted::root(x as f32).floor() as u32") + host;
    let project = Project::new("hosted_user", &source, "hosted.path = 'hosted'");
    project.package("hosted", "hosted", "pub fn root(x: f32) -> f32 { x.sqrt() }", "");
    assert_has(&project.compile().unwrap().to_ptx(), &["sqrt.rn.f32", "cvt.rmi.f32.f32"]);
}

/// A kernel on line 2 calls `outer` on line 3, which calls `inner` on line 4, which gives `value`.
fn through_two_calls(value: &str) -> String {
    format!(
        "use dx_std::prelude::*;
        #[dx_global] pub fn k(x: u32, out: &[DxCell<u32>]) {{ out[0].set(outer(x)) }}
        #[inline(never)] fn outer(x: u32) -> u32 {{ inner(x) ^ 1 }}
        fn inner(x: u32) -> u32 {{ {value} }}"
    )
}

#[test]
fn what_a_gpu_lacks_is_refused_with_the_chain_of_calls() {
    needs_rust_src!();
    let project = Project::new("lacking", "", "");
    let chain = "`lacking::k` at src/lib.rs:2 `lacking::outer` at src/lib.rs:3 \
                 `lacking::inner` at src/lib.rs:4";
    for (value, parts) in [
        ("(x as f32).sin() as u32", ["platform's `sin`", "`#[dx_device]`"]),
        ("(x as f32).cbrt() as u32", ["platform's `cbrt`", "`dx_std::math::cbrt`"]),
        // The host may compute even these at run time, with other bits than LLVM would fold.
        ("x + 2f64.exp() as u32", ["platform's `exp`", "`platform_math`"]),
        ("(x as f32).powf(0.5) as u32", ["platform's `powf`", "`dx_std::math::powf`"]),
        ("{ println!(\"{x}\"); x }", ["std::io::stdio::_print", "`dx_println!`"]),
        ("x + std::process::id()", ["std::process::id", "operating system"]),
        ("{ std::thread::yield_now(); x }", ["yield_now", "threads"]),
        ("vec![x; x as usize].into_iter().fold(1, |a, b| a ^ b << 1)", ["allocates", "no heap"]),
    ] {
        let compiled = project.write("src/lib.rs", &through_two_calls(value)).compile();
        let error = compiled.err().unwrap_or_else(|| panic!("`{value}` was built"));
        assert_has(&error, &["kernel `lacking::k` at src/lib.rs:4", parts[0], parts[1]]);
        // Cargo starts each line with words of its own.
        let calls = error.lines().filter_map(|line| Some(line.split_once("    `")?.1));
        assert_eq!(Vec::from_iter(calls.map(|call| format!("`{call}"))).join(" "), chain);
    }
}

#[test]
fn a_dependencys_libm_call_needs_platform_math() {
    needs_rust_src!();
    let project = Project::new("waves", &with_std("wavy::height(x)"), "wavy.path = 'wavy'");
    let source = "pub fn height(x: u32) -> u32 { (x as f32).sinh().powi(x as i32) as u32 }";
    project.package("wavy", "wavy", source, "");
    let error = project.compile().err().expect("it was built");
    assert_has(&error, &["`waves::k` at src/lib.rs:3", "`wavy::height` at", "`platform_math`"]);

    project.edit("src/lib.rs", "#[dx_global]", "#[dx_global(platform_math)]");
    let ptx = project.compile().unwrap().to_ptx();
    assert!(ptx.contains("fma.rn.f32") && !ptx.contains(".approx"), "{ptx}");

    // The option is the kernel's own, although both call one function.
    let exact =
        "#[dx_global] fn exact(out: &[DxCell<u32>]) { out[0].set(wavy::height(out[1].get())) }";
    project.edit("src/lib.rs", "#[dx_global(", &format!("{exact} #[dx_global("));
    assert_has(&project.compile().err().expect("it was built"), &["kernel `waves::exact`"]);
}

/// As Rust-CUDA's gpu_rand does, the dependency names `cuda_std` for the GPU alone.
#[test]
fn a_ported_kernel_is_warned_of_a_dependencys_libm_call() {
    needs_rust_src!();
    let folder = repository().join("dx-cuda-std");
    let cuda_std =
        format!("cuda_std = {{ package = 'dx-cuda-std', path = '{}' }}", folder.display());
    let kernel = "#[cuda_std::kernel] pub unsafe fn k(x: f32, out: *mut f32) {
        unsafe { *out = normal::sample(x).exp() }
    }";
    let project =
        Project::new("ported_user", kernel, &format!("{cuda_std}\nnormal.path = 'normal'"));
    let source = "#![cfg_attr(target_os = \"cuda\", no_std)]
    #[cfg(target_os = \"cuda\")] use cuda_std::GpuFloat;
    pub fn sample(x: f32) -> f32 { x.ln() }";
    let for_gpu = format!("[target.'cfg(target_os = \"cuda\")'.dependencies]\n{cuda_std}");
    project.package("normal", "normal", source, &for_gpu);
    let log = project.check().passed().log.clone();
    assert_has(&log, &["in `normal::sample`, `ln` is std's on the CPU backend"]);
    assert!(!log.contains("`exp` is std's"), "{log}");

    project.edit("src/lib.rs", "::kernel]", "::kernel(platform_math)]");
    assert!(!project.check().passed().log.contains("is std's"));
}

#[test]
fn the_panics_of_an_old_edition_are_reported() {
    needs_rust_src!();
    let project = Project::new("old_user", &writing("old::checked(x)"), "old.path = 'old'");
    let source = "pub fn checked(x: u32) -> u32 {
        assert!(x != 1, \"one\");
        if x == 2 { std::panic::panic_any(x) }
        x
    }";
    project.package("old", "old", source, "").edit("old/Cargo.toml", "2024", "2018");
    // These are the bytes of the message.
    assert_has(&project.compile().unwrap().to_ptx(), &["111, 110, 101"]);
}

#[test]
fn glam_must_be_scalar_where_the_host_would_differ() {
    needs_rust_src!();
    let exact = "(glam::Vec4::splat(x as f32) + glam::Vec4::X).x as u32";
    let glam = "glam = { version = '0.30', default-features = false, features = ['libm'] }";
    let project = Project::new("simd", &writing(exact), glam);
    assert_eq!(project.compile().unwrap().kernels().count(), 1);

    project.write("src/lib.rs", &writing("glam::Vec4::splat(x as f32).length() as u32"));
    assert_has(&project.compile().err().expect("it was built"), &["`simd::k`", "`scalar-math`"]);
    project.edit("Cargo.toml", "'libm'", "'libm', 'scalar-math'");
    assert_eq!(project.compile().unwrap().kernels().count(), 1);
}
