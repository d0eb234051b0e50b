//! Gravity between all pairs of bodies.

use dx_std::prelude::*;

/// Added to a squared distance, so that a body's pull on itself is zero and not NaN.
pub const SOFTENING: f32 = 0.01;

/// The acceleration of each body. A body's `w` is its mass.
#[dx_global]
pub fn nbody(bodies: &[Vec4<f32>], accelerations: Split<Vec4<f32>>) {
    for (i, acceleration) in accelerations {
        *acceleration = pull(bodies[i], bodies);
    }
}

/// The acceleration of one body.
#[dx_device]
pub fn pull(body: Vec4<f32>, others: &[Vec4<f32>]) -> Vec4<f32> {
    let mut sum = Vec4 { x: 0.0, y: 0.0, z: 0.0, w: 0.0 };
    for other in others {
        let (x, y, z) = (other.x - body.x, other.y - body.y, other.z - body.z);
        let squared = math::mul_add(x, x, math::mul_add(y, y, math::mul_add(z, z, SOFTENING)));
        let inverse = math::fast::rsqrt(squared);
        let scale = (other.w * inverse) * (inverse * inverse);
        sum.x = math::mul_add(x, scale, sum.x);
        sum.y = math::mul_add(y, scale, sum.y);
        sum.z = math::mul_add(z, scale, sum.z);
    }
    sum
}
