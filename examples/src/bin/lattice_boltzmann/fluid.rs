//! The fluid's physics, and the kernels that step it.
//!
//! Lengths are in cells and times in steps. Arrays are indexed `[z, y, x]`, the flow is along x,
//! the walls lie across y, and z is periodic. A halo of one cell surrounds the box.

use std::array;

use dx_std::prelude::*;
use glam::Vec3;

pub const Q: usize = 19;
/// How far each population moves in a step, as `[x, y, z]`. Opposites are neighbours in the table.
#[rustfmt::skip]
const MOVES: [[isize; 3]; Q] = [
    [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1],
    [1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0],
    [1, 0, 1], [-1, 0, -1], [1, 0, -1], [-1, 0, 1],
    [0, 1, 1], [0, -1, -1], [0, 1, -1], [0, -1, 1],
    [0, 0, 0],
];

/// The same moves along the axes of an array, `[z, y, x]`.
#[allow(dead_code, reason = "only the program for many ranks needs them")]
pub fn velocities() -> [[isize; 3]; Q] {
    MOVES.map(|[x, y, z]| [z, y, x])
}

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
    /// Whether x is periodic too, and the fluid starts at rest. Otherwise it starts with the
    /// settled flow of an empty channel, which the halo at both ends keeps.
    pub is_periodic: bool,
}

impl Channel {
    /// Poiseuille's parabola, at a distance from a wall.
    pub fn settled_speed(&self, from_wall: f32) -> f32 {
        let share = from_wall / self.size[1] as f32;
        4.0 * self.peak_speed * share * (1.0 - share)
    }

    /// Whether each cell of a box, whose first has the index `origin`, is in a wall or an obstacle.
    pub fn solid_cells(
        &self,
        origin: [isize; 3],
        shape: [usize; 3],
        is_obstacle: impl Fn([usize; 3]) -> bool,
    ) -> Vec<bool> {
        let [along_z, along_y, along_x] =
            array::from_fn(|axis| origin[axis]..origin[axis] + shape[axis] as isize);
        let [nz, ny, nx] = self.size.map(|len| len as isize);
        let mut solid = Vec::new();
        for z in along_z {
            for y in along_y.clone() {
                for x in along_x.clone() {
                    let cell = [z.rem_euclid(nz), y, x.rem_euclid(nx)];
                    solid.push(y < 0 || y >= ny || is_obstacle(cell.map(|i| i as usize)));
                }
            }
        }
        solid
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

/// `first_y` is the channel's row at which the array starts, which is -1 if it holds the lower
/// wall.
#[dx_global]
pub fn start(channel: Channel, first_y: isize, f: NdSplit<f32, 4, nd::Components>) {
    for ([_, y, _], mut cell) in f {
        // A wall lies halfway between the halo and the first cell.
        let from_wall = (first_y + y as isize) as f32 + 0.5;
        let speed = if channel.is_periodic { 0.0 } else { channel.settled_speed(from_wall) };
        cell.set::<Q>(array::from_fn(|q| equilibrium(q, 1.0, speed * Vec3::X)));
    }
}

/// Each cell pulls its populations from its neighbours, and collides them. In place of one from a
/// solid neighbour it gets back what it sent there, which is the halfway bounce-back rule.
#[dx_global]
pub fn step(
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
pub fn measure(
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
