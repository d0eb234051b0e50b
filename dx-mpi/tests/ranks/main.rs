//! Jobs of several ranks. Each test starts this program under `mpirun`, to run one of `jobs`.

mod jobs;

use std::env;
use std::process::{Command, Output};

/// Runs a job with one rank on each of these backends.
fn mpirun(job: &str, backends: &[&str]) -> Output {
    let mut command = Command::new("mpirun");
    command.args(["--allow-run-as-root", "--oversubscribe", "--timeout", "240"]);
    for (rank, backend) in backends.iter().enumerate() {
        if rank != 0 {
            command.arg(":");
        }
        command.args(["-n", "1", "env", &format!("DX_BACKEND={backend}"), &format!("JOB={job}")]);
        command.arg(env::current_exe().unwrap());
        command.args(["--ignored", "--exact", "--nocapture", "one_rank"]);
    }
    command.output().expect("cannot run mpirun; `cargo xtask setup` installs it")
}

#[test]
#[ignore = "the other tests start it under mpirun"]
fn one_rank() {
    let job = env::var("JOB").expect("JOB names the job");
    dx_mpi::run(|world| jobs::run(&job, world));
}

#[track_caller]
fn passes(job: &str, backends: &[&str]) {
    let output = mpirun(job, backends);
    let (out, err) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{out}{err}");
    assert_eq!(out.matches("1 passed").count(), backends.len(), "{out}");
}

#[test]
fn one_to_six_ranks_agree_with_plain_rust() {
    for size in [1, 2, 3, 4, 6] {
        passes("agree", &vec!["cpu"; size]);
    }
}

#[test]
#[cfg_attr(not(feature = "opencl"), ignore = "it needs the feature `opencl`")]
fn mixed_backends_agree_with_plain_rust() {
    passes("agree", &["opencl", "cpu"]);
}

#[test]
fn empty_messages_disturb_no_later_call() {
    passes("send nothing", &["cpu"; 3]);
}

#[test]
fn a_refused_grid_leaves_the_job_usable() {
    passes("refuse", &["cpu"; 2]);
}

#[test]
fn a_failure_on_one_rank_ends_the_job() {
    let source = include_str!("jobs.rs");
    let line_of = |code: &str| source.lines().position(|line| line.contains(code)).unwrap() + 1;
    let (kernel_line, host_line) =
        (format!("jobs.rs:{}:", line_of("too hot")), format!("jobs.rs:{}:", line_of("gives up")));
    let culprit = "rank 1 of 3 has failed";
    let other_type = "has passed another grid, field or type";
    let cases: [(&str, &[&str]); 13] = [
        ("kernel panics", &[culprit, "overheat", &kernel_line, "too hot"]),
        ("kernel panics last", &[culprit, "overheat", &kernel_line]),
        ("host panics", &[culprit, &host_line]),
        ("returns an error", &[culprit, "is not a field of this grid"]),
        ("ignores an error", &[culprit, "is not a field of this grid"]),
        ("nests a call", &[culprit, "before or after `update`"]),
        ("drops a queue", &[culprit, "overheat", &kernel_line]),
        ("returns early", &["after 2 collective calls it", "returns", "`update`"]),
        ("sums alone", &["after 2 collective calls it", "`sum`", "`update`"]),
        ("gathers less", &["every rank must make the same calls"]),
        ("takes another grid", &["`exchange` or `update`", other_type]),
        ("reduces integers", &["`all_gather` or `all_reduce`", other_type]),
        ("fails after the others return", &[culprit, "not a field"]),
    ];
    for (job, words) in cases {
        let output = mpirun(job, &["cpu"; 3]);
        let err = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{job}: {err}");
        assert!(words.iter().all(|words| err.contains(words)), "{job}: {err}");
    }
}
