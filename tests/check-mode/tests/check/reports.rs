//! The contents of a finding, and which calls return it.

use std::process::Command;

use dx_check_mode::others::{Body, SpringsArgs, fold_over, pull, reverse, saxpy};
use dx_runtime::check::{Action, Element, Finding, FindingKind};
use dx_runtime::prelude::*;
use dx_runtime::{ErrorKind, Result};

use crate::{location_of, queue};

fn finding(queue: &Queue) -> Finding {
    queue.wait().unwrap_err().finding().unwrap().clone()
}

fn parameter(finding: &Finding) -> (&str, usize) {
    match &finding.element {
        Some(Element::Parameter { name, index, .. }) => (name, *index),
        other => panic!("{other:?} is not in a parameter"),
    }
}

#[test]
fn names_a_field_of_the_parameters_and_an_element_that_is_a_struct() -> Result<()> {
    let queue = queue();
    let (ends, mut bodies) = (queue.upload(&[[0, 1], [2, 5], [5, 3]])?, queue.zeros::<Body>(6)?);
    let apart = SpringsArgs { ends: ends.view(..2)?, bodies: &mut bodies };
    queue.launch(Launch::new(3, 1), pull, (apart,))?;
    let speeds: Vec<_> = queue.download(&bodies)?.iter().map(|body| body.speed[1]).collect();
    assert_eq!(speeds, [1.0, 1.0, 1.0, 0.0, 0.0, 1.0]);

    queue.launch(Launch::new(3, 1), pull, (SpringsArgs { ends: &ends, bodies: &mut bodies },))?;
    let found = finding(&queue);
    assert_eq!((found.kind, &*found.kernel), (FindingKind::Race, "dx_check_mode::others::pull"));
    assert_eq!(parameter(&found), ("springs.bodies", 5));
    let steps = [found.first, found.second.unwrap()];
    for (step, (block, action)) in steps.iter().zip([(1, Action::Write), (2, Action::Read)]) {
        assert_eq!((step.block, step.thread), (Dim3::new(block, 0, 0), Dim3::new(0, 0, 0)));
        assert_eq!(step.action, action);
        assert_eq!(step.location.to_string(), location_of("others", "pull", "update"));
    }
    Ok(())
}

#[test]
fn two_views_of_a_buffer_each_have_their_own_name_and_indices() -> Result<()> {
    let queue = queue();
    let mut bytes = queue.upload(&[1u8, 2, 3, 0, 0, 0])?;
    queue.launch(Launch::new(1, 3), fold_over, bytes.split_at_mut(3)?)?;
    assert_eq!(queue.download(&bytes)?, [1, 2, 3, 1, 2, 3]);
    queue.launch(Launch::new(1, 3).offset(1, 0, 0), fold_over, bytes.split_at_mut(4)?)?;
    assert_eq!(parameter(&finding(&queue)), ("right", 1));
    Ok(())
}

#[test]
fn each_run_of_a_replay_is_checked_and_its_launches_are_ordered() -> Result<()> {
    let queue = queue();
    let (mut ends, mut bodies) = (queue.upload(&[[0, 1], [2, 3]])?, queue.zeros::<Body>(4)?);
    let mut recording = queue.recording();
    for launch in [Launch::new(2, 1), Launch::new(1, 2)] {
        recording.launch(launch, pull, (SpringsArgs { ends: &ends, bodies: &mut bodies },))?;
    }
    let mut replay = recording.finish()?;
    replay.run()?;
    assert_eq!(queue.download(&bodies)?[3].speed, [2.0; 2]);
    queue.write(&mut ends, &[[0, 1], [2, 1]])?;
    for _ in 0..2 {
        replay.run()?;
        assert_eq!(parameter(&finding(&queue)), ("springs.bodies", 1));
    }
    Ok(())
}

#[test]
fn blocks_that_run_in_parallel_report_the_lowest() -> Result<()> {
    let queue = queue();
    let mut values = queue.zeros::<u32>(64 * 200)?;
    for threads in [1, 2, 7] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| queue.launch(Launch::new(200, 64), reverse, (200, &mut values)))?;
        queue.wait()?;
        pool.install(|| queue.launch(Launch::new(200, 64), reverse, (77, &mut values)))?;
        let Finding { element, first, second, .. } = finding(&queue);
        let Some(Element::Shared { location, index: 32, .. }) = element else {
            panic!("{element:?}")
        };
        assert_eq!(location.to_string(), location_of("others", "reverse", "dx_shared"));
        let both = [first, second.unwrap()].map(|step| (step.block.x, step.thread.x));
        assert_eq!(both, [(77, 31), (77, 32)]);
    }
    Ok(())
}

#[test]
fn it_reaches_a_queue_that_used_the_buffer_and_is_reported_once() -> Result<()> {
    let queue = queue();
    let other = queue.device().queue()?;
    let mut bytes = queue.zeros::<u8>(3)?;
    queue.launch(Launch::new(1, 2), fold_over, bytes.split_at_mut(2)?)?;
    let error = other.download(&bytes).unwrap_err();
    assert_eq!(error.kernel(), Some("dx_check_mode::others::fold_over"));
    assert_eq!(error.finding(), Some(&finding(&queue)));
    queue.wait()
}

#[test]
fn the_earlier_of_a_panic_and_a_finding_is_reported() -> Result<()> {
    let queue = queue();
    let mut bodies = queue.zeros::<Body>(4)?;
    let (race_first, panic_first) = ([[0, 1], [1, 2], [9, 9]], [[9, 9], [0, 1], [1, 2]]);
    for (ends, kind) in [(race_first, ErrorKind::Check), (panic_first, ErrorKind::Panic)] {
        let springs = SpringsArgs { ends: &queue.upload(&ends)?, bodies: &mut bodies };
        queue.launch(Launch::new(1, 3), pull, (springs,))?;
        assert_eq!(queue.wait().unwrap_err().kind(), kind);
    }
    Ok(())
}

#[test]
fn an_empty_buffer_of_cells_is_no_fault() -> Result<()> {
    let queue = queue();
    let (x, mut y) = (queue.zeros(0)?, queue.zeros(0)?);
    queue.launch(Launch::new(2, 2), saxpy, (2.0, &x, &mut y))?;
    assert!(queue.download(&y)?.is_empty());
    Ok(())
}

#[test]
fn the_program_prints_a_verdict() {
    let run = |arguments: &[&str]| {
        let mut program = Command::new(env!("CARGO_BIN_EXE_dx-check-mode"));
        let output = program.args(arguments).env("DX_BACKEND", "cpu").output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(run(&["--list"]).contains("tile_reused shared\n"));
    assert!(run(&["tile_reused"]).starts_with("Race\nkernel `"));
    assert_eq!(run(&["tile_reused", "--fixed"]), "Clean\n");
}

#[test]
fn a_kernel_that_a_fault_makes_endless_is_stopped() {
    let queue = queue();
    let mut data = queue.zeros::<u32>(256).unwrap();
    queue
        .launch(Launch::new(4, 64), dx_check_mode::others::endless_after_a_fault, (&mut data,))
        .unwrap();
    let error = queue.wait().unwrap_err();
    assert!(
        error.finding().is_some_and(|it| it.first.action == dx_runtime::check::Action::Read),
        "{error}"
    );
}

/// By the time of the write, check mode has pruned its lists of readers many times.
#[test]
fn readers_in_blocks_long_gone_are_remembered() {
    let queue = queue();
    let mut data = queue.zeros::<u32>(1 << 15).unwrap();
    queue.launch(Launch::cover(1 << 15), dx_check_mode::others::late_writer, (&mut data,)).unwrap();
    let error = queue.wait().unwrap_err();
    let finding = error.finding().unwrap();
    let threads =
        [&finding.first, finding.second.as_ref().unwrap()].map(|it| (it.block.x, it.thread.x));
    assert_eq!(threads, [(0, 15), (127, 255)], "{error}");
}
