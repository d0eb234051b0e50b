//! Times an exchange of halos, and how much of it a step hides.
//!
//! Ranks that share a GPU take turns on it, and so cannot be timed. Here one rank is its own
//! neighbour, and packs, copies, sends and unpacks what a rank with a GPU to itself would.

use std::mem;
use std::time::Instant;

use anyhow::{Result, ensure};
use dx_mpi::{Layout, Populations, World};
use dx_runtime::prelude::*;

use super::fluid::{Channel, Q, start, step, velocities};

pub fn report(world: &World, side: usize) -> Result<()> {
    ensure!(world.size() == 1, "time the exchange on one rank");
    let (queue, velocities) = (world.queue(), velocities());
    let channel =
        Channel { size: [side; 3], viscosity: 0.015, peak_speed: 0.05, is_periodic: false };
    println!(
        "| Faces with a neighbour | Step alone | Exchange alone | Both, overlapped | Exposed |"
    );
    println!("|---|---|---|---|---|");
    for split_axes in 1..=3 {
        let periodic = [0, 1, 2].map(|axis| axis < split_axes);
        let mut grid = world.grid(Layout::new(channel.size).periodic(periodic).send_to_self())?;
        let cells @ [nz, ny, nx] = grid.local_shape();
        let solid = queue.filled_nd(cells, false)?;
        let (mut f, mut next) =
            (queue.zeros_nd([Q, nz, ny, nx])?, queue.zeros_nd([Q, nz, ny, nx])?);
        queue.launch(Launch::auto(), start, (channel, -1, &mut f))?;
        queue.copy(&f, &mut next)?;

        let alone = time(queue, || {
            let [z, y, x] = grid.owned_cells();
            queue.launch(
                Launch::auto(),
                step,
                (channel, &solid, &f, next.window_mut([0..Q, z, y, x])?),
            )?;
            mem::swap(&mut f, &mut next);
            Ok(())
        })?;
        let exchange = time(queue, || {
            Ok(grid.exchange(&mut Populations { field: f.view_mut(), velocities: &velocities })?)
        })?;
        let both = time(queue, || {
            let mut moving = Populations { field: next.view_mut(), velocities: &velocities };
            grid.update(&mut moving, |next, [z, y, x]| {
                let window = next.field.view_mut().window([0..Q, z, y, x])?;
                queue.launch(Launch::auto(), step, (channel, &solid, &f, window))
            })?;
            mem::swap(&mut f, &mut next);
            Ok(())
        })?;
        let (faces, exposed) = (2 * split_axes, 100.0 * (both / alone - 1.0));
        println!("| {faces} | {alone:.0} µs | {exchange:.0} µs | {both:.0} µs | {exposed:.1}% |");
    }
    Ok(())
}

/// The microseconds that one of many calls takes on the host's clock, after some to warm up.
fn time(queue: &Queue, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut mean_of = |calls: u32| -> Result<f64> {
        let start = Instant::now();
        (0..calls).try_for_each(|_| call())?;
        queue.wait()?;
        Ok(1e6 * start.elapsed().as_secs_f64() / f64::from(calls))
    };
    mean_of(10)?;
    mean_of(200)
}
