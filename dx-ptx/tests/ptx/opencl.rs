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
    let fixed = [
        (include_str!("../../src/opencl/prelude.cl"), "#include \"prelude.cl\"\n"),
        (include_str!("../../src/opencl/scheduler.cl"), "#include \"scheduler.cl\"\n"),
        (include_str!("../../src/opencl/rounds.cl"), "#include \"rounds.cl\"\n"),
    ];
    for (name, target) in [
        ("scale", Target::Gpu),
        ("exchange", Target::Cpu),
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
    use Form::{Loop, Straight};
    let forms = |fixture: &Fixture| TARGETS.map(|target| lower(fixture, target).form);
    for (name, wanted) in [
        ("scale", [Straight; 4]),
        ("exchange", [Straight; 4]),
        ("uniform_loop", [Loop, Straight, Straight, Straight]),
        ("early_exit", [Loop, Loop, Loop, Straight]),
        ("warp", [Loop, Loop, Loop, Straight]),
    ] {
        assert_eq!(forms(&read(name)), wanted, "{name}");
    }

    let mut many = read("exchange");
    many.text = many.text.replace("barrier.sync 0;", "barrier.sync 0; // repeat: 100");
    assert_eq!(forms(&many), [Loop, Straight, Straight, Straight]);
}
