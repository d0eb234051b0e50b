//! A D3Q19 lattice-Boltzmann solver: flow along a channel, drawn to `lattice_boltzmann.png`.
//!
//! By default a cylinder stands in the channel and sheds a Kármán vortex street. With `--channel`
//! it is empty, and the flow settles from rest to Poiseuille's parabola.

mod fluid;
mod picture;
#[cfg(not(target_arch = "nvptx64"))]
mod scene;

use std::mem;

use anyhow::Result;
use dx_runtime::prelude::*;
use dx_std::prelude::*;
use glam::Vec3;

pub use fluid::Channel;
use fluid::{Q, measure, start, step};

/// The velocity of each cell after `steps` steps, which are rounded up to an even number.
pub fn simulate(
    queue: &Queue,
    channel: Channel,
    is_obstacle: impl Fn([usize; 3]) -> bool,
    steps: usize,
) -> Result<NdBuffer<Vec3, 3>> {
    // A halo of one cell surrounds the box. Along y it is the walls.
    let [nz, ny, nx] = channel.size;
    let inside = || [1..nz + 1, 1..ny + 1, 1..nx + 1];
    let populations_inside = || [0..Q, 1..nz + 1, 1..ny + 1, 1..nx + 1];
    let with_halo = [nz + 2, ny + 2, nx + 2];
    let solid =
        queue.upload_nd(with_halo, &channel.solid_cells([-1; 3], with_halo, is_obstacle))?;

    let shape = [Q, nz + 2, ny + 2, nx + 2];
    let (mut f, mut next) = (queue.zeros_nd(shape)?, queue.zeros_nd(shape)?);
    queue.launch(Launch::auto(), start, (channel, -1, &mut f))?;
    queue.copy(&f, &mut next)?;

    // Two steps bring the populations back to the array that they started in.
    let mut recording = queue.recording();
    let periodic_axes: &[usize] = if channel.is_periodic { &[1, 3] } else { &[1] };
    for _ in 0..2 {
        // A face includes the other axis's halo, so the second axis fills the edges too.
        for &axis in periodic_axes {
            let len = shape[axis] - 2;
            let (before, rest) = f.split_at_mut(axis, 1)?;
            let (cells, after) = rest.split_at(axis, len)?;
            recording.copy(cells.view().index_axis(axis, len - 1)?, before.index_axis(axis, 0)?)?;
            recording.copy(cells.view().index_axis(axis, 0)?, after.index_axis(axis, 0)?)?;
        }
        let arguments = (channel, &solid, &f, next.window_mut(populations_inside())?);
        recording.launch(Launch::auto(), step, arguments)?;
        mem::swap(&mut f, &mut next);
    }
    let mut two_steps = recording.finish()?;
    for _ in 0..steps.div_ceil(2) {
        two_steps.run()?;
    }

    let mut velocity = queue.zeros_nd(channel.size)?;
    let (solid, f) = (solid.slice(inside())?, f.slice(populations_inside())?);
    queue.launch(Launch::auto(), measure, (channel, solid, f, &mut velocity))?;
    Ok(velocity)
}

#[dx_host]
fn main() -> Result<()> {
    let scene = <scene::Scene as clap::Parser>::parse();
    let queue = Device::best()?.queue()?;
    let velocity =
        simulate(&queue, scene.channel(), |cell| scene.is_obstacle(cell), scene.steps())?;
    let checksum = scene.report(&queue, &velocity)?;
    println!("{}: wrote {}, checksum {checksum:016x}", queue.device(), picture::FILE);
    Ok(())
}
