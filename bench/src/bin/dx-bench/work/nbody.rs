//! Gravity between all pairs.

use dx_bench::nbody::{SOFTENING, nbody, pull};
use dx_std::Vec4;

use super::prelude::*;

pub fn run(suite: &mut Suite) {
    let len = suite.scale.pick([1 << 17, 1 << 13, 300]);
    let scene = data::random(len, 1, |rng| Vec4::new(rng.f32(), rng.f32(), rng.f32(), rng.f32()));
    let shape = Shape::line(len);

    suite.row("n-body", Groups::KERNEL, |on| {
        let bodies = on.queue.upload(&scene)?;
        let rayon = |out: &mut Buffer<Vec4<f32>>| {
            let bodies = on.host(&bodies)?;
            in_parts!(on.host_mut(out)?, 1, |start, out| {
                for (out, &body) in out.iter_mut().zip(&bodies[start..]) {
                    *out = pull(body, bodies);
                }
            })
        };
        on.race_into(
            len,
            |out| on.queue.launch(shape.launch(), nbody, (&bodies, out)),
            |out| {
                let arguments = [on.memory(&bodies)?, on.memory(out)?, Argument::size(len)];
                // SAFETY: both buffers have that length.
                unsafe { on.peer("nbody", shape, &arguments, || rayon(out)) }
            },
            |out| check::sample(out, |i, &found| is_pull(found, scene[i], &scene)),
        )
    });
}

fn is_pull(found: Vec4<f32>, body: Vec4<f32>, others: &[Vec4<f32>]) -> bool {
    let (body, mut sum) = (body.to_array().map(f64::from), [0.0; 3]);
    for other in others.iter().map(|other| other.to_array().map(f64::from)) {
        let offset = [0, 1, 2].map(|axis| other[axis] - body[axis]);
        let squared = offset.iter().map(|x| x * x).sum::<f64>() + f64::from(SOFTENING);
        let scale = other[3] / (squared * squared.sqrt());
        sum = [0, 1, 2].map(|axis| sum[axis] + offset[axis] * scale);
    }
    // A term is about 1, and a long sum in `f32` loses a little of each.
    let tolerance = 1e-4 * others.len() as f64;
    found.to_array().into_iter().zip(sum).all(|(found, sum)| close(found, sum, tolerance))
}
