//! A D3Q19 lattice-Boltzmann solver: flow along a channel, drawn to `lattice_boltzmann.png`.
//!
//! By default a cylinder stands in the channel and sheds a Kármán vortex street. With `--channel`
//! it is empty, and the flow settles from rest to Poiseuille's parabola.
//!
//! Lengths are in cells and times in steps. Arrays are indexed `[z, y, x]`, the flow is along x, the
//! walls lie across y, and z is periodic.

use std::hash::Hasher;
use std::{array, mem};

use anyhow::{Context, Result, ensure};
use dx_runtime::prelude::*;
use dx_std::prelude::*;
use glam::{Vec3, vec3};

const FILE: &str = "lattice_boltzmann.png";
const PIXELS_PER_CELL: usize = 3;

const Q: usize = 19;
/// How far each population moves in a step, as `[x, y, z]`. Opposites are neighbours in the table.
#[rustfmt::skip]
const MOVES: [[isize; 3]; Q] = [
    [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1],
    [1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0],
    [1, 0, 1], [-1, 0, -1], [1, 0, -1], [-1, 0, 1],
    [0, 1, 1], [0, -1, -1], [0, 1, -1], [0, -1, 1],
    [0, 0, 0],
];

fn opposite(q: usize) -> usize {
    if q == Q - 1 { q } else { q ^ 1 }
}

fn direction(q: usize) -> Vec3 {
    Vec3::from_array(MOVES[q].map(|cells| cells as f32))
}

fn weight(q: usize) -> f32 {
    match q {
        0..6 => 1.0 / 18.0,
        6..18 => 1.0 / 36.0,
        _ => 1.0 / 3.0,
    }
}

fn equilibrium(q: usize, density: f32, velocity: Vec3) -> f32 {
    let along = direction(q).dot(velocity);
    let shape = 1.0 + 3.0 * along + 4.5 * along * along - 1.5 * velocity.length_squared();
    weight(q) * density * shape
}

/// The density and the momentum of one cell's populations.
#[dx_device]
fn moments(f: &[f32; Q]) -> (f32, Vec3) {
    (f.iter().sum(), (0..Q).map(|q| f[q] * direction(q)).sum())
}

/// The fluid and the box that it flows through.
#[derive(Clone, Copy, DxData)]
pub struct Channel {
    /// The cells along z, y and x, without the halo.
    pub size: [usize; 3],
    /// The kinematic viscosity.
    pub viscosity: f32,
    /// The speed at which the middle of an empty channel settles.
    pub peak_speed: f32,
    /// Whether x is periodic too, and the fluid starts at rest. Otherwise it starts with the settled
    /// flow of an empty channel, which the halo at both ends keeps.
    pub is_periodic: bool,
}

impl Channel {
    /// Poiseuille's parabola, at a distance from a wall.
    fn settled_speed(&self, from_wall: f32) -> f32 {
        let share = from_wall / self.size[1] as f32;
        4.0 * self.peak_speed * share * (1.0 - share)
    }

    /// The body force that stands in for a pressure gradient.
    fn force(&self) -> Vec3 {
        let height = self.size[1] as f32;
        Vec3::X * 8.0 * self.viscosity * self.peak_speed / (height * height)
    }

    /// The BGK collision, with Guo's forcing term.
    #[dx_device]
    fn collide(&self, f: [f32; Q]) -> [f32; Q] {
        let (rate, force) = (1.0 / (3.0 * self.viscosity + 0.5), self.force());
        let (density, momentum) = moments(&f);
        let velocity = (momentum + 0.5 * force) / density;
        array::from_fn(|q| {
            let c = direction(q);
            let push = weight(q) * (3.0 * (c - velocity) + 9.0 * c.dot(velocity) * c).dot(force);
            f[q] + rate * (equilibrium(q, density, velocity) - f[q]) + (1.0 - 0.5 * rate) * push
        })
    }
}

#[dx_global]
fn start(channel: Channel, f: NdSplit<f32, 4, nd::Components>) {
    for ([_, y, _], mut cell) in f {
        // A wall lies halfway between the halo and the first cell.
        let speed = if channel.is_periodic { 0.0 } else { channel.settled_speed(y as f32 - 0.5) };
        cell.set::<Q>(array::from_fn(|q| equilibrium(q, 1.0, speed * Vec3::X)));
    }
}

/// Each cell pulls its populations from its neighbours, and collides them. In place of one from a
/// solid neighbour it gets back what it sent there, which is the halfway bounce-back rule.
#[dx_global]
fn step(
    channel: Channel,
    solid: NdSlice<bool, 3>,
    f: NdSlice<f32, 4>,
    next: NdSplit<f32, 4, nd::Components>,
) {
    for ([z, y, x], mut cell) in next {
        if solid[[z, y, x]] {
            continue;
        }
        let arrived = array::from_fn(|q| {
            let [dx, dy, dz] = MOVES[q];
            let [k, j, i] = [(z, dz), (y, dy), (x, dx)].map(|(at, by)| at.wrapping_add_signed(-by));
            if solid[[k, j, i]] { f[[opposite(q), z, y, x]] } else { f[[q, k, j, i]] }
        });
        cell.set(channel.collide(arrived));
    }
}

#[dx_global]
fn measure(
    channel: Channel,
    solid: NdSlice<bool, 3>,
    f: NdSlice<f32, 4>,
    velocity: NdSplit<Vec3, 3>,
) {
    for ([z, y, x], velocity) in velocity {
        let (density, momentum) = moments(&array::from_fn(|q| f[[q, z, y, x]]));
        // The collision has added a whole step's force, and the velocity counts only half of it.
        let moving = (momentum - 0.5 * channel.force()) / density;
        *velocity = if solid[[z, y, x]] { Vec3::ZERO } else { moving };
    }
}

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
    let mut solid = Vec::new();
    for z in 0..nz + 2 {
        for y in 0..ny + 2 {
            for x in 0..nx + 2 {
                let is_wall = y == 0 || y == ny + 1;
                solid.push(is_wall || is_obstacle([(z + nz - 1) % nz, y - 1, (x + nx - 1) % nx]));
            }
        }
    }
    let solid = queue.upload_nd([nz + 2, ny + 2, nx + 2], &solid)?;

    let shape = [Q, nz + 2, ny + 2, nx + 2];
    let (mut f, mut next) = (queue.zeros_nd(shape)?, queue.zeros_nd(shape)?);
    queue.launch(Launch::auto(), start, (channel, &mut f))?;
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

/// The vorticity about z, by central differences that become one-sided at the edges.
fn vorticity(velocity: NdSlice<Vec3, 2>, y: usize, x: usize) -> f32 {
    let [ny, nx] = velocity.shape();
    let (left, right) = (x.saturating_sub(1), (x + 1).min(nx - 1));
    let (below, above) = (y.saturating_sub(1), (y + 1).min(ny - 1));
    (velocity[[y, right]].y - velocity[[y, left]].y) / (right - left) as f32
        - (velocity[[above, x]].x - velocity[[below, x]].x) / (above - below) as f32
}

/// Paints anticlockwise vorticity in orange, clockwise in blue, and what stands still in grey.
#[dx_global]
fn paint(full_scale: f32, velocity: NdSlice<Vec3, 2>, picture: NdSplit<[u8; 3], 2>) {
    let ([ny, nx], [height, _]) = (velocity.shape(), picture.shape());
    let in_cells = |pixel: usize| ((pixel as f32 + 0.5) / PIXELS_PER_CELL as f32 - 0.5).max(0.0);
    for ([row, column], pixel) in picture {
        let (y, x) = (in_cells(height - 1 - row), in_cells(column));
        let mut spin = 0.0;
        for (j, share_y) in [(y as usize, 1.0 - y.fract()), (y as usize + 1, y.fract())] {
            for (i, share_x) in [(x as usize, 1.0 - x.fract()), (x as usize + 1, x.fract())] {
                spin += share_y * share_x * vorticity(velocity, j.min(ny - 1), i.min(nx - 1));
            }
        }
        // The channels saturate one after another, so the strongest vortices glow white.
        let tint = if spin > 0.0 { vec3(3.0, 1.0, 0.25) } else { vec3(0.25, 1.2, 3.0) };
        let glow = (tint * spin.abs() / full_scale).to_array().map(|light| 1.0 - (-light).exp());
        let is_still = velocity[[y.round() as usize, x.round() as usize]] == Vec3::ZERO;
        *pixel = if is_still { [90; 3] } else { glow.map(|light| (255.0 * light) as u8) };
    }
}

/// Draws the plane halfway along z.
fn draw(queue: &Queue, channel: Channel, velocity: &NdBuffer<Vec3, 3>) -> Result<()> {
    let [nz, ny, nx] = channel.size;
    let (height, width) = (ny * PIXELS_PER_CELL, nx * PIXELS_PER_CELL);
    let mut picture = queue.zeros_nd([height, width])?;
    let full_scale = 16.0 * channel.peak_speed / ny as f32;
    let plane = velocity.index_axis(0, nz / 2)?;
    queue.launch(Launch::auto(), paint, (full_scale, plane, &mut picture))?;

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(queue.download(&picture)?.as_flattened())?;
    std::fs::write(FILE, bytes).with_context(|| format!("cannot write {FILE}"))
}

/// The largest relative difference from Poiseuille's parabola, along one line from wall to wall.
fn profile_error(queue: &Queue, channel: Channel, velocity: &NdBuffer<Vec3, 3>) -> Result<f32> {
    let profile = queue.download(velocity.index_axis(0, 0)?.index_axis(1, 0)?)?;
    let error = |(y, u): (usize, &Vec3)| (u.x / channel.settled_speed(y as f32 + 0.5) - 1.0).abs();
    Ok(profile.iter().enumerate().map(error).fold(0.0, f32::max))
}

/// Simulates flow past a cylinder, and draws its vorticity.
#[dx_host]
#[derive(clap::Parser)]
struct Options {
    /// Let an empty channel settle, and compare it with Poiseuille's parabola
    #[arg(long)]
    channel: bool,
    /// How many cells lie between the walls. The other sizes follow
    #[arg(long, default_value_t = 96, value_parser = clap::value_parser!(u16).range(8..=1024))]
    height: u16,
    /// How many steps to take [default: enough for the flow to develop]
    #[arg(long)]
    steps: Option<usize>,
}

#[dx_host]
fn main() -> Result<()> {
    let options = <Options as clap::Parser>::parse();
    let (ny, height) = (usize::from(options.height), f32::from(options.height));
    let radius = height / 12.0;
    let is_cylinder = |[_, y, x]: [usize; 3]| {
        // It stands a little off the middle, so that the wake soon loses its symmetry.
        let (right, up) = (x as f32 - 0.6 * height, y as f32 - 0.47 * height);
        !options.channel && right * right + up * up < radius * radius
    };
    let (channel, steps) = if options.channel {
        // The slowest mode decays by a factor of e in `height² / (π² · viscosity)` steps.
        let size = [2, ny, 8];
        (Channel { size, viscosity: 0.15, peak_speed: 0.05, is_periodic: true }, 5 * ny * ny)
    } else {
        // At the default height, the cylinder's Reynolds number is 128.
        let size = [2, ny, 4 * ny];
        (Channel { size, viscosity: 0.015, peak_speed: 0.12, is_periodic: false }, 60 * ny)
    };

    let queue = Device::best()?.queue()?;
    let velocity = simulate(&queue, channel, is_cylinder, options.steps.unwrap_or(steps))?;
    let cells = queue.download(&velocity)?;
    ensure!(cells.iter().all(|u| u.is_finite()), "the flow blew up; try a smaller --height");
    draw(&queue, channel, &velocity)?;
    if options.channel {
        let error = 100.0 * profile_error(&queue, channel, &velocity)?;
        println!("the profile is within {error:.3}% of Poiseuille's");
    }

    let mut checksum = fnv::FnvHasher::default();
    cells.iter().flat_map(Vec3::to_array).for_each(|u| checksum.write(&u.to_le_bytes()));
    println!("{}: wrote {FILE}, checksum {:016x}", queue.device(), checksum.finish());
    Ok(())
}
