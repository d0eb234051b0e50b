//! Twenty sweeps of the example's solver, against the same in CUDA C++. Both replay a graph.

use std::time::Instant;

use anyhow::bail;
use dx_examples::solver::{Body, Coloured, Row, Solver, WORLD, solve_serially};
use dx_std::math::Real;

use super::prelude::*;
use crate::peers::Driver;
use crate::race::Lap;
use crate::target::Peers;

const SWEEPS: usize = 20;
const STEP: f64 = 0.01;

pub fn run(suite: &mut Suite) {
    let on_cuda = Groups { cuda: Some(Group::Launch), ..Groups::NONE };
    let rows = suite.scale.pick([100_000, 100_000, 1000]);
    suite.row("solver f32", on_cuda, |on| race(on, rows, "record_sweep_f32", f32::mul_add));
    suite.row("solver f64", on_cuda, |on| race(on, rows, "record_sweep_f64", f64::mul_add));
}

/// The bodies and `count` constraint rows of a block of balls, each of which has contact and
/// friction with its neighbour or a wall along every axis.
fn block<T: Real>(count: usize) -> (Vec<Body<T>>, Coloured<T>) {
    const SIDE: usize = 22;
    let (mut random, mut bodies, mut rows) = (fastrand::Rng::with_seed(1), Vec::new(), Vec::new());
    // A ball has nine rows: a contact and two of friction along each axis.
    for ball in 0..count.div_ceil(9) {
        let velocity = [(); 6].map(|()| T::from_f64(0.2 * random.f64() - 0.1));
        let force = [0.0, 0.0, -9.81, 0.0, 0.0, 0.0].map(T::from_f64);
        bodies.push(Body { velocity, force, ..Body::ball(1.0, 0.5) });
        for (axis, stride) in [1, SIDE, SIDE * SIDE].into_iter().enumerate() {
            let is_first = ball / stride == 0 || axis < 2 && ball / stride % SIDE == 0;
            let pair = [ball as u32, if is_first { WORLD } else { (ball - stride) as u32 }];
            let unit = |axis: usize| std::array::from_fn(|k| f64::from(k == axis % 3));
            let (arms, normal) =
                ([-0.5, 0.5].map(|reach| unit(axis).map(|it| reach * it)), rows.len());
            rows.push(Row::contact(pair, unit(axis), arms));
            rows.extend(
                [1, 2]
                    .map(|turn| Row::contact(pair, unit(axis + turn), arms).friction(normal, 0.5)),
            );
        }
    }
    (bodies, Coloured::new(&rows[..count]))
}

fn race<T: Real>(on: &Target, rows: usize, twin: &str, fma: fn(T, T, T) -> T) -> Result<Times> {
    let Peers::Cuda(cuda) = &on.peers else { bail!("the peer is CUDA's") };
    let ((bodies, system), h) = (block::<T>(rows), T::from_f64(STEP));
    let (expected, _) = solve_serially(&bodies, &system.rows, h, SWEEPS, fma);
    let start = || Solver::new(&on.queue, &bodies, &system, h);
    let (mut ours, theirs) = (start()?, start()?);
    let buffers = [
        on.address(&theirs.rows)?,
        on.address(&theirs.terms)?,
        on.address(&theirs.forces)?,
        on.address(&theirs.accelerations)?,
    ];
    let ends = Vec::from_iter(system.colours.iter().map(|colour| colour.end as u32));
    on.queue.wait()?;
    // SAFETY: those are the buffers of these colours, and each lap ends with a wait.
    let sweep = unsafe { cuda.sweep_graph(twin, buffers, &ends) }?;

    let lap = |side, ours: &mut Solver<T>| {
        let start = Instant::now();
        match side {
            Side::Dx => ours.sweep(SWEEPS).and_then(|()| on.queue.wait())?,
            Side::Peer => (0..SWEEPS).try_for_each(|_| sweep()).and_then(|()| cuda.finish())?,
        }
        anyhow::Ok(Lap::Host(start.elapsed()))
    };
    BOTH.iter().try_for_each(|&side| lap(side, &mut ours).map(drop))?;
    check::each(&on.queue.download(&ours.forces)?, |i, &force| force == expected[i])?;
    // nvcc fuses more than the kernel asks for, so the twin's last bits differ.
    let allowed = 1e4 * T::EPSILON.to_f64();
    check::each(&on.queue.download(&theirs.forces)?, |i, force| {
        (*force - expected[i]).to_f64().abs() < allowed
    })?;
    Ok(on.interleave(BOTH, |side| lap(side, &mut ours))?.against(Peer::CudaGraph))
}
