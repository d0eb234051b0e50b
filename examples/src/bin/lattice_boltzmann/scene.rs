//! What to simulate, from the command line, and what to report of it.

use std::hash::Hasher;

use anyhow::{Result, ensure};
use dx_runtime::prelude::*;
use glam::Vec3;

use super::fluid::Channel;
use super::picture;

/// Simulates flow past a cylinder, and draws its vorticity.
#[derive(clap::Parser)]
pub struct Scene {
    /// Let an empty channel settle, and compare it with Poiseuille's parabola
    #[arg(long = "channel")]
    is_empty: bool,
    /// How many cells lie between the walls. The other sizes follow
    #[arg(long, default_value_t = 96, value_parser = clap::value_parser!(u16).range(8..=1024))]
    height: u16,
    /// How many steps to take [default: enough for the flow to develop]
    #[arg(long)]
    steps: Option<usize>,
}

impl Scene {
    pub fn channel(&self) -> Channel {
        let ny = usize::from(self.height);
        if self.is_empty {
            Channel { size: [2, ny, 8], viscosity: 0.15, peak_speed: 0.05, is_periodic: true }
        } else {
            // At the default height, the cylinder's Reynolds number is 128.
            Channel {
                size: [2, ny, 4 * ny],
                viscosity: 0.015,
                peak_speed: 0.12,
                is_periodic: false,
            }
        }
    }

    pub fn steps(&self) -> usize {
        let ny = usize::from(self.height);
        // An empty channel's slowest mode decays by a factor of e in `ny² / (π² · viscosity)`
        // steps.
        self.steps.unwrap_or(if self.is_empty { 5 * ny * ny } else { 60 * ny })
    }

    pub fn is_obstacle(&self, [_, y, x]: [usize; 3]) -> bool {
        let height = f32::from(self.height);
        let radius = height / 12.0;
        // The cylinder stands a little off the middle, so that the wake soon loses its symmetry.
        let (right, up) = (x as f32 - 0.6 * height, y as f32 - 0.47 * height);
        !self.is_empty && right * right + up * up < radius * radius
    }

    /// Draws the flow, compares an empty channel with theory, and returns a checksum of every cell.
    pub fn report(&self, queue: &Queue, velocity: &NdBuffer<Vec3, 3>) -> Result<u64> {
        let cells = queue.download(velocity)?;
        ensure!(cells.iter().all(|u| u.is_finite()), "the flow blew up; try a smaller --height");
        picture::draw(queue, self.channel(), velocity)?;
        if self.is_empty {
            let error = 100.0 * profile_error(queue, self.channel(), velocity)?;
            println!("the profile is within {error:.3}% of Poiseuille's");
        }
        let mut checksum = fnv::FnvHasher::default();
        cells.iter().flat_map(Vec3::to_array).for_each(|u| checksum.write(&u.to_le_bytes()));
        Ok(checksum.finish())
    }
}

/// The largest relative difference from Poiseuille's parabola, along one line from wall to wall.
fn profile_error(queue: &Queue, channel: Channel, velocity: &NdBuffer<Vec3, 3>) -> Result<f32> {
    let profile = queue.download(velocity.index_axis(0, 0)?.index_axis(1, 0)?)?;
    let error = |(y, u): (usize, &Vec3)| (u.x / channel.settled_speed(y as f32 + 0.5) - 1.0).abs();
    Ok(profile.iter().enumerate().map(error).fold(0.0, f32::max))
}
