//! The OpenCL C for the kernels in `tests/opencl`. `UPDATE_EXPECT=1` rewrites the snapshots.

use dx_ptx::opencl::{Compiler, Form, Lowered, Options, Target};
use expect_test::expect_file;

use crate::fixture::{Fixture, folder};

pub const TARGETS: [Target; 4] = [Target::Cpu, Target::Gpu, Target::NvidiaAsGpu, Target::Nvidia];

fn read(name: &str) -> Fixture {
    Fixture::read(&folder("opencl").join(name).with_extension("ptx"))
}

fn lower(fixture: &Fixture, target: Target) -> Lowered {
    lower_with(fixture, target, Options::default()).unwrap()
}

fn lower_with(
    fixture: &Fixture,
    target: Target,
    options: Options,
) -> Result<Lowered, dx_ptx::Error> {
    let module = dx_ptx::parse(&fixture.compile().unwrap().to_ptx()).unwrap();
    dx_ptx::opencl::lower(&module, target, options)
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
        "vectors",
        "report",
        "team",
    ]
    .map(|name| {
        let text = std::fs::read_to_string(sources.join(name).with_extension("cl")).unwrap();
        (text, format!("#include \"{name}.cl\"\n"))
    });
    for (name, target) in [
        ("scale", Target::Gpu),
        ("exchange", Target::Gpu),
        ("early_exit", Target::Cpu),
        ("early_exit", Target::Gpu),
        ("two_barriers", Target::Gpu),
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
        ("early_exit", [Loops, Native, Native, Native]),
        ("warp", [Loops, Native, Native, Native]),
        ("shared_flag", [Loops, Native, Native, Native]),
        ("two_barriers", [Loops, Machine, Machine, Native]),
    ] {
        assert_eq!(forms(&read(name)), wanted, "{name}");
    }
}

#[test]
fn a_shared_word_that_may_change_meanwhile_is_not_uniform() {
    let mut fixture = read("shared_flag");
    fixture.text = fixture.text.replace("// a race", "st.shared.b32 [flag], %r1;");
    assert_eq!(lower(&fixture, Target::Gpu).form, Form::StateMachine);
}

#[test]
fn a_test_of_the_warps_number_needs_whole_warps_in_a_row() {
    let mut fixture = read("first_warp");
    assert_eq!(lower(&fixture, Target::Gpu).form, Form::StateMachine);
    let options = Options { may_assume_whole_warps: true, ..Options::default() };
    let lowered = lower_with(&fixture, Target::Gpu, options).unwrap();
    assert!(lowered.form == Form::NativeBarriers && lowered.needs.whole_warps);

    fixture.text = fixture.text.replace("%r1, 31;", "%r1, 30;");
    assert_eq!(lower_with(&fixture, Target::Gpu, options).unwrap().form, Form::StateMachine);
}

#[test]
fn llvmpipe_is_refused_deep_nests_and_no_long_sequences() {
    let options = Options { compiler: Compiler::Llvmpipe, ..Options::default() };
    let with_tests = |target: &dyn Fn(usize) -> String| {
        let test = |i| format!("@%p1 bra {}; st.b32 [%rd9], {i}; $after{i}:\n", target(i));
        let tests: String = (0..80).map(test).collect();
        let mut fixture = read("early_exit");
        let code = format!("ld.param.b64 %rd9, [args+88];\n{tests}");
        fixture.text = fixture.text.replace("@%p1 ret;", &code);
        lower_with(&fixture, Target::Gpu, options)
    };
    assert!(with_tests(&|i| format!("$after{i}")).is_ok());
    let message = with_tests(&|_| "$after79".to_owned()).unwrap_err().to_string();
    assert!(message.contains("nested 80 deep") && message.contains("llvmpipe"), "{message}");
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
        |fixture: &Fixture| lower(fixture, Target::Cpu).source.contains("void lockstep(");
    let mut fixture = read("exchange");
    assert!(is_vectorised(&fixture));
    fixture.text = fixture.text.replace("barrier.sync 0;", "barrier.sync 0; // repeat: 100");
    assert!(!is_vectorised(&fixture));
}
