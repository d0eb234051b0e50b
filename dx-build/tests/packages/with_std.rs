//! A library may use `std`, as long as no kernel reaches what a GPU lacks.

use crate::project::{Project, assert_has, needs_rust_src, writing};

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

#[test]
fn what_a_gpu_lacks_is_refused_at_its_line() {
    needs_rust_src!();
    let project = Project::new("lacking", "", "");
    for (value, parts) in [
        ("(x as f32).sin() as u32", ["platform's `sin`", "`dx_std::math`"]),
        ("(x as f32).cbrt() as u32", ["platform's `cbrt`", "`dx_std::math`"]),
        // The host may compute even these at run time, with other bits than LLVM would fold.
        ("x + 2f64.exp() as u32", ["platform's `exp`", "`dx_std::math`"]),
        ("(x as f32).powf(0.5) as u32", ["platform's `pow`", "`dx_std::math`"]),
        ("{ println!(\"{x}\"); x }", ["std::io::stdio::_print", "`dx_println!`"]),
        ("x + std::process::id()", ["std::process::id", "operating system"]),
        ("vec![x; x as usize].into_iter().fold(1, |a, b| a ^ b << 1)", ["allocates", "no heap"]),
    ] {
        let compiled = project.write("src/lib.rs", &with_std(value)).compile();
        let error = compiled.err().unwrap_or_else(|| panic!("`{value}` was built"));
        assert_has(&error, &["`lacking::k`", "src/lib.rs:3", parts[0], parts[1]]);
    }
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
