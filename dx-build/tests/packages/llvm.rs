//! Finding LLVM, its failures, and the limit on what it is given.

use std::fs;

use crate::project::{Project, assert_has, library, needs_rust_src, writing};
use crate::stand_in::Build;

#[test]
fn dx_llvm_names_the_library() {
    needs_rust_src!();
    let project = Project::new("named_llvm", &writing("1_000_001"), "");
    let with = |file: &str| Build::of(&project).with("DX_LLVM", project.root.join(file)).start();
    let (_, own) = dx_build::__private::llvm().unwrap();
    std::os::unix::fs::symlink(own, project.root.join("other.so")).unwrap();
    with("other.so").passes_with(&["1000001"]);

    with("missing.so").fails_with(&["missing.so as LLVM", "set DX_LLVM to"]);
    with("Cargo.toml").fails_with(&["Cargo.toml as LLVM", "set DX_LLVM to"]);
}

#[test]
fn a_fatal_error_of_llvm_is_a_build_error_and_breaks_no_later_build() {
    needs_rust_src!();
    // sm_70 lacks this instruction, and LLVM gives up on it.
    let declared = "unsafe extern \"C\" {
        #[link_name = \"dx.llvm.nvvm.redux.sync.add\"] safe fn sum(x: u32, mask: u32) -> u32;
    }";
    let project = Project::new("fatal", &format!("{}{declared}", writing("sum(x, !0)")), "");
    let error = project.compile().err().expect("it was built");
    assert_has(&error, &["LLVM cannot compile these kernels", "redux.sync.add", "DX_DUMP_PASSES"]);

    project.write("src/lib.rs", &writing("x"));
    assert_eq!(project.compile().unwrap().kernels().count(), 1);
}

#[test]
fn a_kernel_past_the_size_limit_is_refused_before_it_is_inlined() {
    needs_rust_src!();
    // Inlining this would take 2^40 copies of the innermost function.
    let mut items = "#[inline(always)] fn f0(x: u32) -> u32 { x.rotate_left(x) }\n".to_owned();
    for (inner, outer) in (0..40).zip(1..) {
        items +=
            &format!("#[inline(always)] fn f{outer}(x: u32) -> u32 {{ f{inner}(f{inner}(x)) }}\n");
    }
    let project = Project::new("endless", &format!("{}{items}", writing("f40(x)")), "");
    let error = project.compile().err().expect("it was built");
    assert_has(&error, &["`endless::f", "too long", "the limit is 1000000", "`#[inline(never)]`"]);
}

#[test]
fn a_kernel_of_a_thousand_checked_statements_builds() {
    needs_rust_src!();
    let statements: String =
        (0..1000).map(|k| format!("out[i + {k}].set(out[{k}].get());\n")).collect();
    let kernel = format!("#[dx_global] pub fn k(i: usize, out: &[DxCell<u32>]) {{ {statements} }}");
    let ptx = Project::new("long", &library(&kernel), "").compile().unwrap().to_ptx();
    assert!(ptx.matches("st.global").count() >= 1000);
}

#[test]
fn the_ir_is_dumped_after_each_pass() {
    needs_rust_src!();
    let project = Project::new("dumped", &writing("(x as f32 % 3.0) as u32"), "");
    let folder = project.root.join("dumps");
    Build::of(&project).with("DX_DUMP_PASSES", &folder).start().passes_with(&[]);
    let read = |name: &str| fs::read_to_string(folder.join("dumped").join(name)).unwrap();
    assert_has(&read("llvm-00-link.ll"), &[" frem "]);
    assert!(!read("llvm-04-call-exact-arithmetic.ll").contains(" frem "));
    assert_has(&read("llvm.ptx"), &[".entry"]);
}
