//! What cannot run exactly on a GPU fails the build, with the name of the Rust function.

use crate::project::{Project, assert_has, library, needs_rust_src};

/// A library with `items` from line 3 on, and a kernel that passes its value to `culprit`.
fn calling(name: &str, options: &str, items: &str) -> Project {
    let kernel = "pub fn k(x: u32, out: &[DxCell<u32>]) { out[0].set(culprit(x, out)) }";
    Project::new(name, &library(&format!("{items}\n#[dx_global({options})] {kernel}")), "")
}

macro_rules! refused {
    ($($name:ident: $items:literal => $parts:expr;)*) => {$(
        #[test]
        fn $name() {
            needs_rust_src!();
            let error = calling(stringify!($name), "", $items).compile().err().expect("it was built");
            assert_has(&error, &$parts);
            assert!(!error.contains("LLVM ERROR") && !error.contains("_RNv"), "{error}");
        }
    )*};
}

refused! {
    recursion: "fn culprit(x: u32, out: &[DxCell<u32>]) -> u32 {
        if x < 2 { x } else { culprit(x - 1, out) ^ culprit(x - 2, out).rotate_left(1) }
    }" => ["recursion::culprit", "recurs"];

    allocation: "extern crate alloc;
    fn culprit(x: u32, out: &[DxCell<u32>]) -> u32 {
        let mut list = alloc::vec::Vec::new();
        for cell in out { list.push(cell.get()) }
        list[x as usize]
    }" => ["allocation::culprit", "src/lib.rs:6", "no heap"];

    undefined: "unsafe extern \"C\" { safe fn missing(x: u32) -> u32; }
    #[inline(never)] fn culprit(x: u32, _: &[DxCell<u32>]) -> u32 { missing(x) + 1 }"
    => ["undefined::culprit", "`missing`"];

    inline_ptx: "#[inline(never)] fn culprit(mut x: u32, _: &[DxCell<u32>]) -> u32 {
        unsafe { core::arch::asm!(\"nanosleep.u32 {};\", inout(reg32) x) };
        x
    }" => ["inline_ptx::culprit", "nanosleep", "cuda_only"];

    mutable_static: "use core::sync::atomic::*;
    static COUNT: AtomicU32 = AtomicU32::new(0);
    #[inline(never)] fn culprit(x: u32, _: &[DxCell<u32>]) -> u32 { COUNT.fetch_add(x, Ordering::Relaxed) }"
    => ["`mutable_static::k`", "COUNT", "in a buffer"];

    static_that_the_host_sets: "use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
    static GAIN: AtomicU32 = AtomicU32::new(3);
    #[dx_host] pub fn set_gain(gain: u32) { GAIN.store(gain, Relaxed) }
    #[inline(never)] fn culprit(x: u32, _: &[DxCell<u32>]) -> u32 { x ^ GAIN.load(Relaxed) }"
    => ["`static_that_the_host_sets::k`", "GAIN"];

    static_that_a_kernel_only_writes: "static mut LAST: u32 = 0;
    fn culprit(x: u32, _: &[DxCell<u32>]) -> u32 { unsafe { LAST = x }; x }"
    => ["`static_that_a_kernel_only_writes::k`", "LAST"];

    much_shared: "fn culprit(x: u32, _: &[DxCell<u32>]) -> u32 {
        let tile = dx_shared!([u32; 12 * 1024 + 1]);
        tile[dx_thread_idx_x!()].set(x);
        dx_syncthreads!();
        tile[x as usize].get()
    }" => ["much_shared::k", "shared", "48 KiB"];

    much_constant: "#[dx_constant] static TABLE: [u32; 16 * 1024 + 1] = {
        let mut table = [1; _];
        table[5] = 2;
        table
    };
    fn culprit(x: u32, _: &[DxCell<u32>]) -> u32 { TABLE[x as usize] }"
    => ["much_constant::k", "constant", "64 KiB"];
}

/// Stable Rust cannot spell these, but a dependency may when it finds a nightly compiler.
#[test]
fn intrinsics() {
    needs_rust_src!();
    let cases = [
        ("powf32(x, y)", "`dx_std::math::powf`"),
        ("fadd_algebraic(x, y) * 0.0 + fsub_algebraic(x, x)", "reorder or fuse"),
        ("fadd_algebraic(x, y)", "reorder or fuse"),
        ("fmuladdf32(x, y, y)", "`math::mul_add`"),
    ];
    let project = Project::new("intrinsics", "", "");
    for (expression, fix) in cases {
        let source = library(&format!(
            "fn culprit(x: f32, y: f32) -> f32 {{ use core::intrinsics::*; {expression} }}
            #[dx_global] pub fn k(x: f32, y: f32, out: &[DxCell<f32>]) {{ out[0].set(culprit(x, y)) }}"
        ));
        project.write("src/lib.rs", &format!("#![feature(core_intrinsics)]{source}"));
        let error = project.compile().err().unwrap_or_else(|| panic!("`{expression}` was built"));
        assert_has(&error, &["`intrinsics::", "src/lib.rs:3", fix]);
    }
}

/// Only a nightly compiler has these types.
#[test]
fn unstable_types() {
    needs_rust_src!();
    let cases = [
        ("(x as f16 * y as f16) as f32", "`f16`"),
        ("(x as f128 * y as f128 + 1.0) as f32", "`f128`"),
        ("(f32x2::from([x, y]) % f32x2::from([y, x])).reduce_max()", "`%` of SIMD floats"),
    ];
    let project = Project::new("unstable_types", "", "");
    for (expression, cause) in cases {
        let source = library(&format!(
            "fn culprit(x: f32, y: f32) -> f32 {{ use core::simd::prelude::*; {expression} }}
            #[dx_global] pub fn k(x: f32, y: f32, out: &[DxCell<f32>]) {{ out[0].set(culprit(x, y)) }}"
        ));
        project.write("src/lib.rs", &format!("#![feature(f16, f128, portable_simd)]{source}"));
        let error = project.compile().err().unwrap_or_else(|| panic!("`{expression}` was built"));
        assert_has(&error, &["`unstable_types::", "src/lib.rs:3", cause]);
    }
}

#[test]
fn statics_that_refer_to_each_other() {
    needs_rust_src!();
    let items = "struct Node(u32, &'static Node);
    static EVEN: Node = Node(0, &ODD);
    static ODD: Node = Node(1, &EVEN);
    fn culprit(x: u32, _: &[DxCell<u32>]) -> u32 { (0..x).fold(&EVEN, |node, _| node.1).0 }";
    let error = calling("cycle", "", items).compile().err().expect("it was built");
    assert_has(&error, &["src/lib.rs:4", "cycle involving `EVEN`"]);
}

#[test]
fn a_symbol_may_have_any_name() {
    needs_rust_src!();
    let items = "#[unsafe(export_name = \"gr\u{fc}n.1\")] #[inline(never)]
    pub fn culprit(x: u32, _: &[DxCell<u32>]) -> u32 { x ^ 1_000_001 }";
    assert_has(&calling("odd_name", "", items).compile().unwrap().to_ptx(), &["1000001"]);
}

#[test]
fn inline_ptx_is_allowed_in_a_cuda_only_kernel() {
    needs_rust_src!();
    let items = "#[dx_device(cuda_only)] fn culprit(mut x: u32, _: &[DxCell<u32>]) -> u32 {
        unsafe { core::arch::asm!(\"nanosleep.u32 {};\", inout(reg32) x) };
        x
    }";
    let project = calling("cuda_only", "cuda_only", items);
    assert_has(&project.compile().unwrap().to_ptx(), &["nanosleep.u32"]);

    // A crate written for a nightly compiler turns the feature on itself.
    project.edit("src/lib.rs", "#![no_std]", "#![no_std] #![feature(asm_experimental_arch)]");
    assert_has(&project.compile().unwrap().to_ptx(), &["nanosleep.u32"]);
}

#[test]
fn what_no_kernel_reaches_is_not_refused() {
    needs_rust_src!();
    let items = "extern crate alloc;
    pub fn list(x: u32) -> alloc::vec::Vec<u32> { (0..x).collect() }
    unsafe extern \"C\" { safe fn sinf(x: f32) -> f32; }
    pub fn sine(x: f32) -> f32 { sinf(x) }
    fn culprit(x: u32, _: &[DxCell<u32>]) -> u32 { x }";
    assert_eq!(calling("unreached", "", items).compile().unwrap().kernels().count(), 1);
}
