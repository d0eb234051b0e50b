//! The three kernels of a step. `h` is its length in seconds.

use core::array::from_fn;

use dx_std::prelude::*;

use super::{Body, NO_ROW, Row, Terms, Vector, WORLD};

/// Over-relaxation: each correction overshoots by this factor, which speeds the sweeps up.
pub const RELAXATION: f64 = 1.3;

fn dot<T: Real>(a: &Vector<T>, b: &Vector<T>) -> T {
    a.iter().zip(b).fold(T::ZERO, |sum, (&a, &b)| math::mul_add(a, b, sum))
}

fn times<T: Real>(matrix: &[Vector<T>; 6], vector: &Vector<T>) -> Vector<T> {
    from_fn(|i| dot(&matrix[i], vector))
}

/// Works out each row's [`Terms`].
#[dx_global(T = [f32, f64])]
pub fn prepare<T: Real>(h: T, bodies: &[Body<T>], rows: &[Row<T>], terms: Split<Terms<T>>) {
    for (i, terms) in terms {
        let row = &rows[i];
        assert!(row.bodies[0] != row.bodies[1], "a row joins a body to itself");
        *terms =
            Terms { response: [[T::ZERO; 6]; 2], wanted: row.target / h, diagonal: row.softness };
        for side in 0..if row.bodies[1] == WORLD { 1 } else { 2 } {
            let (body, jacobian) = (&bodies[row.bodies[side] as usize], &row.jacobian[side]);
            let (response, free) =
                (times(&body.inverse_mass, jacobian), times(&body.inverse_mass, &body.force));
            terms.wanted -= dot(jacobian, &from_fn(|k| body.velocity[k] / h + free[k]));
            terms.diagonal += dot(jacobian, &response);
            terms.response[side] = response;
        }
    }
}

/// The rows of one colour, and all that they change.
#[derive(DxParams)]
pub struct Colour<'a, T> {
    /// The number of its first row.
    pub first: usize,
    /// Its own rows.
    pub rows: &'a [Row<T>],
    /// Their terms.
    pub terms: &'a [Terms<T>],
    /// The force of every row. Friction reads that of a row in another colour.
    pub forces: &'a [DxCell<T>],
    /// What those forces do to every body. No two rows of a colour have the same one.
    pub accelerations: &'a [DxCell<Vector<T>>],
}

/// Corrects the force of one row in each thread.
#[dx_global(T = [f32, f64], block = 64)]
pub fn relax<T: Real>(colour: Colour<T>) {
    let (Colour { first, rows, terms, forces, accelerations }, i) = (colour, dx_global_idx_x!());
    let Some(&row) = rows.get(i) else { return };
    let (terms, force) = (terms[i], &forces[first + i]);
    let [p, q] = row.bodies;
    let (p, q) = (&accelerations[p as usize], (q != WORLD).then(|| &accelerations[q as usize]));
    let normal = (row.normal != NO_ROW).then(|| &forces[row.normal as usize]);

    let (old, a, b) = (force.get(), p.get(), q.map_or([T::ZERO; 6], |q| q.get()));
    let [least, most] = normal.map_or(row.limits, |normal| {
        let most = math::abs(row.limits[1] * normal.get());
        [-most, most]
    });
    let error =
        terms.wanted - row.softness * old - dot(&row.jacobian[0], &a) - dot(&row.jacobian[1], &b);
    let new = match old + T::from_f64(RELAXATION) * error / terms.diagonal {
        new if new < least => least,
        new if new > most => most,
        new => new,
    };

    let pushed =
        |before: Vector<T>, by: &Vector<T>| from_fn(|k| math::mul_add(new - old, by[k], before[k]));
    force.set(new);
    p.set(pushed(a, &terms.response[0]));
    if let Some(q) = q {
        q.set(pushed(b, &terms.response[1]));
    }
}

/// Gives each body its velocity at the end of the step.
#[dx_global(T = [f32, f64])]
pub fn advance<T: Real>(h: T, accelerations: &[Vector<T>], bodies: Split<Body<T>>) {
    for (i, body) in bodies {
        let (held, free) = (accelerations[i], times(&body.inverse_mass, &body.force));
        body.velocity = from_fn(|k| body.velocity[k] + h * (held[k] + free[k]));
    }
}
