//! What a launch costs the host, with saxpy on one block.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Context;
use dx_bench::stream::saxpy;

use super::prelude::*;
use super::saxpy::plain;
use crate::peers::cpu::wide;
use crate::race::Lap;

const LEN: usize = 256;

pub fn run(suite: &mut Suite) {
    let launch = Some(Group::Launch);
    let drivers = Groups { cuda: launch, opencl_gpu: launch, opencl_cpu: launch, ..Groups::NONE };
    // A driver's queue holds more than this, so that no call waits for the device.
    suite.row("enqueue", drivers, |on| race(on, 200, false, &raw(on)?));
    suite.row("launch and wait", drivers, |on| race(on, 20, true, &raw(on)?));
    suite.row("inline launch", Groups::CPU_OTHER, |on| race(on, 1000, false, &plain_call(on)));
}

/// Runs the peer's [`batch`], given `x`, `y`, the number of launches and whether to wait for each.
type Launcher<'a> = Box<dyn Fn(&Buffer<f32>, &mut Buffer<f32>, usize, bool) -> Result<Lap> + 'a>;

/// The peer's side of a row.
struct LaunchPeer<'a> {
    name: Peer,
    launcher: Launcher<'a>,
}

/// Launches through the driver's own API.
fn raw(on: &Target) -> Result<LaunchPeer<'_>> {
    let (driver, _) = on.driver().context("the backend has no driver")?;
    let (queue, kernel) = (driver.plain_queue(), driver.kernel("saxpy")?);
    let is_cuda = on.queue.device().backend() == Backend::Cuda;
    let launcher = move |x: &Buffer<f32>, y: &mut Buffer<f32>, count, waits| {
        let arguments = [Argument::of(1f32), on.memory(x)?, on.memory(y)?, Argument::size(LEN)];
        // SAFETY: both buffers have that length, and the batch ends with a wait.
        let launch = || unsafe { driver.launch(queue, kernel, Shape::line(LEN), &arguments) };
        batch(count, waits, launch, || driver.finish())
    };
    let name = if is_cuda { Peer::RawCuda } else { Peer::RawOpenCl };
    Ok(LaunchPeer { name, launcher: Box::new(launcher) })
}

fn plain_call(on: &Target) -> LaunchPeer<'_> {
    let launcher = |x: &Buffer<f32>, y: &mut Buffer<f32>, count, waits| {
        let (x, y) = (on.host(x)?, on.host_mut(y)?);
        let call = || {
            wide(|| plain(black_box(1.0), black_box(x), black_box(y)));
            Ok(())
        };
        batch(count, waits, call, || Ok(()))
    };
    LaunchPeer { name: Peer::PlainCall, launcher: Box::new(launcher) }
}

/// Times `count` launches, each with its wait if `waits`.
fn batch(
    count: usize,
    waits: bool,
    mut launch: impl FnMut() -> Result<()>,
    wait: impl Fn() -> Result<()>,
) -> Result<Lap> {
    // This launch is not timed, as it may pay for a switch from the other side's queue.
    launch()?;
    wait()?;
    let start = Instant::now();
    for _ in 0..count {
        launch()?;
        if waits {
            wait()?;
        }
    }
    let time = start.elapsed();
    wait()?;
    Ok(Lap::Host(time))
}

fn race(on: &Target, count: usize, waits: bool, peer: &LaunchPeer) -> Result<Times> {
    let ramp = Vec::from_iter((0..LEN).map(|i| i as f32));
    // Each side has its own buffers, so that no driver has to order the two queues.
    let pair = || anyhow::Ok((on.queue.upload(&ramp)?, on.queue.upload(&ramp)?));
    let mut buffers = [pair()?, pair()?];
    let lap = |side, (x, y): &mut (Buffer<f32>, Buffer<f32>)| match side {
        Side::Dx => {
            let launch = || Ok(on.queue.launch(Launch::cover(LEN), saxpy, (1.0, &*x, &mut *y))?);
            batch(count, waits, launch, || Ok(on.queue.wait()?))
        }
        Side::Peer => (peer.launcher)(x, y, count, waits),
    };
    for (&side, pair) in BOTH.iter().zip(&mut buffers) {
        lap(side, pair)?;
        // `y` starts as `x`, and a batch has one launch that is not timed.
        let (_, y) = &*pair;
        check::each(&on.queue.download(y)?, |i, &y| y == (i * (count + 2)) as f32)?;
    }
    let times = on.interleave(BOTH, |side| lap(side, &mut buffers[side as usize]))?;
    Ok(times.per(count).against(peer.name))
}
