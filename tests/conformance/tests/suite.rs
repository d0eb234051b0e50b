//! Runs the suite, and checks the program that runs it.

use std::process::Command;

fn program() -> Command {
    Command::new(env!("CARGO_BIN_EXE_dx-conformance"))
}

/// Runs the command, and returns whether it succeeded and what it printed.
fn run(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

#[test]
fn every_case_on_every_device() {
    assert!(program().status().unwrap().success(), "see the suite's output");
}

/// `every_case_on_every_device` specialises every launch, so it runs few kernels that still have
/// all their bounds checks.
#[test]
fn plain_builds_on_every_device() {
    let topics = ["specialisation::", "authoring::split::", "panics::reports::", "block::shared::"];
    let (_, names) = run(program().arg("--list").args(topics));
    // These take PoCL long to build, and most of their checks stay in a specialisation too.
    let slow_topics = ["::counted_loops::", "::searches::", "::unusual_floats::"];
    let is_slow = |name: &str| slow_topics.iter().any(|topic| name.contains(topic));
    let (ok, text) =
        run(program().arg("--plain").args(names.lines().filter(|name| !is_slow(name))));
    assert!(ok, "{text}");
}

/// Runs a GPU's passes for overlapping loads and for barriers with no GPU. PoCL miscompiles
/// consecutive loops with barriers, so `xtask drivers` runs the other cases of
/// `specialisation::loops` on Intel's runtime.
#[test]
#[cfg(feature = "opencl")]
fn a_gpus_code_on_opencl() {
    let topics = [
        "specialisation::conditions::masked",
        "specialisation::guards::",
        "specialisation::loads::",
        "specialisation::loops::gather",
        "specialisation::loops::panic",
        "specialisation::steps::",
        "block::barriers::tiled",
        "block::shuffles::",
        "panics::barriers::",
    ];
    let (ok, text) = run(program().args(["--as-gpu", "--backend", "opencl"]).args(topics));
    assert!(ok, "{text}");
}

#[test]
fn the_last_line_counts_the_chosen_cases() {
    let (_, names) = run(program().args(["authoring::demo", "--list"]));
    let (ok, text) = run(program().args(["authoring::demo", "--backend", "cpu"]));
    assert!(ok && names.contains("authoring::demo::saxpy"), "{names}{text}");
    assert_eq!(text.lines().last(), Some(&*format!("{} passed, 0 failed", names.lines().count())));
}

#[test]
fn a_filter_that_matches_nothing_fails() {
    let (ok, text) = run(program().arg("no such case"));
    assert!(!ok && text.contains("--list"), "{text}");
}

#[test]
fn the_watchdog_names_the_case_and_ends_the_run() {
    let (ok, text) =
        run(program().args(["numbers::math", "--backend=cpu", "--jobs=1", "--timeout=0"]));
    assert!(!ok && text.contains("numbers::math::") && text.contains("HUNG"), "{text}");
    assert!(text.ends_with(" passed, 1 failed\n"), "{text}");
}

#[test]
#[cfg(feature = "opencl")]
fn a_missing_opencl_device_fails_only_in_ci() {
    let no_drivers = tempfile::tempdir().unwrap();
    let mut command = program();
    command.arg("authoring::demo::saxpy");
    command.env("OCL_ICD_VENDORS", no_drivers.path()).env_remove("OCL_ICD_FILENAMES");
    let (ok, text) = run(command.env_remove("CI"));
    assert!(ok && text.contains("opencl not tested"), "{text}");
    let (ok, text) = run(command.env("CI", "true"));
    assert!(!ok && text.ends_with(" passed, 1 failed\n"), "{text}");
}
