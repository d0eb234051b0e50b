//! A rustc that dx was not tried with. These need a cache of their own, so `interrupted` runs them.

use crate::project::{Project, writing};
use crate::stand_in::Build;

pub const RELEASE: &str = "1.999.0";

#[track_caller]
fn blames_rustc(build: Build, parts: &[&str]) {
    let note =
        ["this rustc, 1.999.0 on LLVM", "was tried with 1.95 on", "rustup toolchain install"];
    build.start().fails_with(&[parts, &note].concat());
}

pub fn a_rejected_flag_is_named(build: Build) {
    let build = build.with("CRATES", "core").with("ADD", "-Cllvm-args=-withdrawn");
    blames_rustc(build, &["cannot build `core`", "-withdrawn"]);
}

/// Each change that a new rustc could bring must give an error that names this rustc.
pub fn what_is_new_is_an_error(build: impl Fn(&Project) -> Build) {
    let project = Project::new("untried", &writing("x ^ 1_000_001"), "");
    let at = |crates| build(&project).with("CRATES", crates);
    blames_rustc(at("dx_std").with("ADD", "-Zallow-features="), &["asm_experimental_arch"]);

    // With no canary, each of these would give wrong numbers and no error.
    let faults = [
        (r"s/^( *)(out\[i\].set.*)/\1$step; \2/", "copies a barrier"),
        (r"s/\(x \* y \+ z\)/math::mul_add(x, y, z)/", "fuses"),
        (r"s/= x % y/= x - math::trunc(x \/ y) * y/", "hides float `%`"),
        (r"s/= if n < 64 .*/= x.wrapping_shl(n as u32);/", "drops the test of a shift"),
        (r"s/k.wrapping_add\(64\).into\(\)/k as isize + 64/", "an index may wrap"),
        (r"s/\[100, 164\]/[100, 100]/", "merges loads"),
        (r"/^#\[dx_constant\]/d", "`#[dx_constant]`"),
        (r"s/= GAIN.load.*/= 3;/", "a mutable static"),
        (r"s/Ordering::AcqRel/Ordering::Relaxed/", "an atomic's ordering"),
        (r"s/core::intrinsics::fadd_algebraic.*/x + y/", "fast-math"),
    ];
    let edits = faults.map(|(edit, _)| edit).join(";");
    blames_rustc(at("canary").with("EDIT", edits), &faults.map(|(_, named)| named));

    build(&project).start().passes_with(&["1000001"]);

    let novel = "{ unsafe { core::arch::asm!(\"novel.b32;\") }; x }";
    project.write("src/lib.rs", &writing(novel));
    blames_rustc(build(&project), &["`novel.b32`"]);

    project.write("src/lib.rs", &writing("1.5"));
    let mistake = build(&project).start().fails_with(&["mismatched types"]);
    assert!(!mistake.contains(RELEASE), "{mistake}");
}
