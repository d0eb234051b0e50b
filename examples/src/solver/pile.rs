//! Balls that fall into a square bin. z is up.

use std::array::from_fn;
use std::vec::Vec;

use dx_runtime::{Queue, Result};
use dx_std::math::Real;

use super::picture::{BIN, Ball};
use super::{Body, Coloured, Row, Solver, WORLD};

const GRAVITY: f64 = 9.81;
const FRICTION: f64 = 0.4;
/// Things that are closer than this get a contact, which lets them close the gap and no more.
const NEAR: f64 = 0.08;
/// Baumgarte stabilisation: the fraction of an overlap that one step pushes out.
const BAUMGARTE: f64 = 0.2;
/// A ball loses this part of its spin in a second, or nothing would stop it rolling.
const ROLLING_DRAG: f64 = 6.0;

/// The state of the scene.
pub struct Pile<T> {
    /// The balls' centres and radii, in metres.
    pub balls: Vec<([f64; 3], f64)>,
    /// Their motion.
    pub bodies: Vec<Body<T>>,
}

impl<T: Real> Pile<T> {
    /// Seconds in a step.
    pub const STEP: f64 = 1.0 / 240.0;

    /// A tower of loose layers, six balls by six.
    pub fn new(count: usize) -> Self {
        let ball = |i: usize| {
            // Multiples of an irrational number fall evenly, and never repeat.
            let scatter = |step: f64| (i as f64 * step).fract() - 0.5;
            let across = |cell: usize, step| 0.26 * (cell as f64 - 2.5) + 0.04 * scatter(step);
            let height = 0.3 + 0.23 * (i / 36) as f64;
            let centre = [across(i % 6, 0.754878), across(i / 6 % 6, 0.569840), height];
            (centre, 0.095 + 0.03 * scatter(0.618034))
        };
        let balls: Vec<_> = (0..count).map(ball).collect();
        let body = |&(_, radius): &(_, f64)| Body::ball(1000.0 * radius * radius * radius, radius);
        Self { bodies: balls.iter().map(body).collect(), balls }
    }

    /// Three rows for each contact: one along its normal, and two for friction.
    pub fn rows(&self) -> Vec<Row<T>> {
        let mut rows = Vec::new();
        let mut touch = |bodies, normal: [f64; 3], gap: f64, radii: [f64; 2]| {
            let arms = [normal.map(|it| -radii[0] * it), normal.map(|it| radii[1] * it)];
            let target = T::from_f64(-gap * if gap < 0.0 { BAUMGARTE } else { 1.0 } / Self::STEP);
            let number = rows.len();
            rows.push(Row { target, ..Row::contact(bodies, normal, arms) });
            let rubbing = |along| Row::contact(bodies, along, arms).friction(number, FRICTION);
            rows.extend(tangents(normal).map(rubbing));
        };
        for (i, &(centre @ [x, y, z], radius)) in self.balls.iter().enumerate() {
            let walls = [
                ([0.0, 0.0, 1.0], z),
                ([-x.signum(), 0.0, 0.0], f64::from(BIN) - x.abs()),
                ([0.0, -y.signum(), 0.0], f64::from(BIN) - y.abs()),
            ];
            for (normal, distance) in
                walls.into_iter().filter(|&(_, distance)| distance < radius + NEAR)
            {
                touch([i as u32, WORLD], normal, distance - radius, [radius, 0.0]);
            }
            for (j, &(other, its_radius)) in self.balls[..i].iter().enumerate() {
                let apart: [f64; 3] = from_fn(|k| centre[k] - other[k]);
                let (distance, touching) = (length(apart), radius + its_radius);
                if distance < touching + NEAR {
                    let normal = apart.map(|it| it / distance);
                    touch([i as u32, j as u32], normal, distance - touching, [radius, its_radius]);
                }
            }
        }
        rows
    }

    /// Moves on by one step, and gives the rows that it solved.
    pub fn step(&mut self, queue: &Queue, sweeps: usize) -> Result<Coloured<T>> {
        for body in &mut self.bodies {
            let drag =
                |k: usize| T::from_f64(-ROLLING_DRAG) * body.velocity[k] / body.inverse_mass[k][k];
            let weight = T::from_f64(-GRAVITY) / body.inverse_mass[2][2];
            body.force = [T::ZERO, T::ZERO, weight, drag(3), drag(4), drag(5)];
        }
        let system = Coloured::new(&self.rows());
        let mut solver = Solver::new(queue, &self.bodies, &system, T::from_f64(Self::STEP))?;
        solver.sweep(sweeps)?;
        self.bodies = solver.finish()?;
        for ((centre, _), body) in self.balls.iter_mut().zip(&self.bodies) {
            *centre = from_fn(|k| centre[k] + Self::STEP * body.velocity[k].to_f64());
        }
        Ok(system)
    }

    /// The root of the balls' mean squared speed, in metres a second.
    pub fn speed(&self) -> f64 {
        let squared = |body: &Body<T>| {
            body.velocity[..3].iter().map(|v| v.to_f64() * v.to_f64()).sum::<f64>()
        };
        (self.bodies.iter().map(squared).sum::<f64>() / self.bodies.len().max(1) as f64).sqrt()
    }

    /// What [`draw`](super::picture::draw) takes.
    pub fn to_draw(&self) -> Vec<Ball> {
        let ball = |&(centre, radius): &([f64; 3], f64)| Ball {
            centre: centre.map(|it| it as f32),
            radius: radius as f32,
        };
        self.balls.iter().map(ball).collect()
    }
}

fn length([x, y, z]: [f64; 3]) -> f64 {
    (x * x + y * y + z * z).sqrt()
}

/// Two unit vectors at right angles to this one and to each other.
fn tangents([x, y, z]: [f64; 3]) -> [[f64; 3]; 2] {
    let across = if z.abs() < 0.7 { [-y, x, 0.0] } else { [0.0, -z, y] };
    let first @ [a, b, c] = across.map(|it| it / length(across));
    [first, [y * c - z * b, z * a - x * c, x * b - y * a]]
}
