//! Which kernels can observe the size of their blocks.

use dx_ptx::{LaunchKind, Plan};

use crate::fixture::Fixture;

/// Whether a kernel observes its block, if it runs `code` and then stores `%rd1`.
fn observes(axes: usize, code: &str) -> bool {
    let code = code.replace("; ", ";\n    ");
    let text = format!(
        ".visible .entry kernel(.param .align 8 .b8 args[112])\n{{\n    \
         ld.param.b64 %rd9, [args+88];\n    ld.param.b64 %rd8, [args+104];\n    \
         mov.u32 %r1, %tid.x;\n    mov.u32 %r2, %ctaid.x;\n    mov.u32 %r3, %ntid.x;\n    \
         mov.u32 %r4, %nctaid.x;\n    cvt.u64.u32 %rd2, %r1;\n    {code}\n    \
         st.b64 [%rd9], %rd1;\n    ret;\n}}\n"
    );
    let module = dx_ptx::parse(&Fixture { name: "block_size".into(), text }.described_ptx());
    Plan::new(module.unwrap(), LaunchKind { axes, ..LaunchKind::GENERAL }).unwrap().observes_block()
}

const GLOBAL_INDEX: &str = "mad.wide.u32 %rd1, %r2, %r3, %rd2;";

#[test]
fn global_indices_and_the_thread_count_hide_the_block() {
    for code in [
        GLOBAL_INDEX,
        "mul.wide.u32 %rd1, %r3, %r4;",
        "mad.lo.s32 %r5, %r3, %r2, %r1; cvt.u64.u32 %rd1, %r5;",
        "mad.wide.u32 %rd3, %r2, %r3, %rd8; add.s64 %rd1, %rd2, %rd3;",
        "mul.wide.u32 %rd3, %r2, %r3; add.s64 %rd4, %rd2, %rd8; add.s64 %rd1, %rd3, %rd4;",
    ] {
        assert!(!observes(3, code), "{code}");
    }
}

#[test]
fn any_other_use_of_an_index_observes_it() {
    for code in [
        "mov.b64 %rd1, %rd2;",
        "cvt.u64.u32 %rd1, %r2;",
        "cvt.u64.u32 %rd1, %r3;",
        "cvt.u64.u32 %rd1, %r4;",
        "mul.wide.u32 %rd1, %r2, %r3;",
        "mad.wide.u32 %rd1, %r2, 256, %rd2;",
        "mad.wide.u32 %rd1, %r2, %r4, %rd2;",
        "mad.wide.u32 %rd3, %r2, %r3, %rd2; add.s64 %rd1, %rd3, %rd2;",
        "mov.u32 %r5, %tid.y; cvt.u64.u32 %rd3, %r5; mad.wide.u32 %rd1, %r2, %r3, %rd3;",
        // The product may wrap before it is widened.
        "mul.lo.s32 %r5, %r2, %r3; cvt.u64.u32 %rd3, %r5; add.s64 %rd1, %rd3, %rd2;",
        "setp.eq.b32 %p1, %r1, 0; selp.b64 %rd1, 1, 2, %p1;",
        "mov.u32 %r5, %laneid; cvt.u64.u32 %rd1, %r5;",
    ] {
        assert!(observes(3, code), "{code}");
    }
}

#[test]
fn block_wide_operations_observe_it() {
    for operation in ["barrier.sync 0;", "bar.warp.sync -1;", "fence.sc.cta;"] {
        assert!(observes(3, &format!("{GLOBAL_INDEX} {operation}")), "{operation}");
    }
}

#[test]
fn a_linear_index_hides_it_along_one_axis_only() {
    let code = "mov.u32 %r5, %ntid.y; mul.lo.s32 %r6, %r3, %r5; mad.wide.u32 %rd1, %r2, %r6, %rd2;";
    assert_eq!([observes(1, code), observes(2, code)], [false, true]);
}

#[test]
fn the_report_of_a_panic_does_not_count() {
    let code = |end: &str| {
        format!(
            "{GLOBAL_INDEX} setp.lt.u64 %p1, %rd1, %rd8; @%p1 bra FINE; st.b32 [%rd9], %r1; \
             {end};\nFINE:"
        )
    };
    assert_eq!([observes(3, &code("exit")), observes(3, &code("ret"))], [false, true]);
}
