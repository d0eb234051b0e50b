//! The OpenCL C for the kernels in `tests/opencl`. `UPDATE_EXPECT=1` rewrites the snapshots.

use dx_ptx::opencl::{Form, Lowered, Target};
use expect_test::expect_file;

use crate::fixture::{Fixture, folder};

pub const TARGETS: [Target; 4] = [Target::Cpu, Target::Gpu, Target::NvidiaAsGpu, Target::Nvidia];

fn read(name: &str) -> Fixture {
    Fixture::read(&folder("opencl").join(name).with_extension("ptx"))
}

fn lower(fixture: &Fixture, target: Target) -> Lowered {
    let module = dx_ptx::parse(&fixture.compile().unwrap().to_ptx()).unwrap();
    dx_ptx::opencl::lower(&module, target).unwrap()
}

#[test]
fn snapshots() {
    let sources = folder("../src/opencl");
    let fixed = [
        "prelude",
        "scheduler",
        "state_machine",
        "state_machine_loop",
        "work_item_loops",
        "simd/vectors",
    ]
    .map(|name| {
        let text = std::fs::read_to_string(sources.join(name).with_extension("cl")).unwrap();
        (text, format!("#include \"{name}.cl\"\n"))
    });
    for (name, target) in [
        ("scale", Target::Gpu),
        ("exchange", Target::Gpu),
        ("early_exit", Target::Cpu),
        ("warp", Target::Gpu),
        ("warp", Target::Nvidia),
    ] {
        let source = lower(&read(name), target).source;
        let short = fixed.iter().fold(source, |source, (text, name)| source.replace(text, name));
        let file = format!("{name}.{target:?}.cl").to_lowercase();
        expect_file![folder("opencl").join(file)].assert_eq(&short);
    }
}

#[test]
fn each_target_chooses_its_form() {
    use Form::{NativeBarriers as Native, StateMachine as Machine, WorkItemLoops as Loops};
    let forms = |fixture: &Fixture| TARGETS.map(|target| lower(fixture, target).form);
    for (name, wanted) in [
        ("scale", [Loops, Native, Native, Native]),
        ("exchange", [Loops, Native, Native, Native]),
        ("uniform_loop", [Loops, Native, Native, Native]),
        ("early_exit", [Loops, Machine, Machine, Native]),
        ("warp", [Loops, Machine, Machine, Native]),
    ] {
        assert_eq!(forms(&read(name)), wanted, "{name}");
    }
}

#[test]
fn simd_groups_move_adjacent_elements_at_once() {
    for name in ["scale", "decided"] {
        let source = lower(&read(name), Target::Cpu).source;
        assert_eq!(source.matches("*(__global lanes_uint*)").count(), 2, "{source}");
    }
}

#[test]
fn a_kernel_that_would_build_slowly_is_not_vectorised() {
    let is_vectorised =
        |fixture: &Fixture| lower(fixture, Target::Cpu).source.contains("bool lockstep(");
    let mut fixture = read("exchange");
    assert!(is_vectorised(&fixture));
    fixture.text = fixture.text.replace("barrier.sync 0;", "barrier.sync 0; // repeat: 100");
    assert!(!is_vectorised(&fixture));
}
