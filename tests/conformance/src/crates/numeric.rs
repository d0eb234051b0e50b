//! glam, num-complex, half and libm, and their types as plain data.

use dx_std::prelude::{
    DxCell, Split, dx_global, dx_host, dx_shared, dx_syncthreads, dx_thread_idx_x, warp,
};
use glam::{DMat4, DQuat, DVec3, IVec3, Mat2, Mat3, Quat, Vec2, Vec3, Vec4};
use half::{bf16, f16};
use num_complex::{Complex, Complex32, Complex64};

use crate::mirror::Record;

fn glam_geometry([a, b, c]: [Vec3; 3], out: &mut impl Record) {
    record!(out, a.dot(b), a.cross(b).to_array(), a.length(), a.normalize_or_zero().to_array());
    record!(
        out,
        a.lerp(b, c.x).to_array(),
        a.angle_between(b),
        a.floor().to_array(),
        (a % b).to_array()
    );
    let matrix = Mat3::from_cols(a, b, c);
    record!(
        out,
        matrix.determinant(),
        (matrix.inverse() * Mat3::from_rotation_y(a.x)).to_cols_array()
    );
    record!(out, Vec2::from_angle(b.y).rotate(c.truncate()).to_array());
    record!(out, (a.as_ivec3() * IVec3::new(3, -5, 7)).abs().max_element());

    let turn = DQuat::from_axis_angle(a.as_dvec3().normalize(), b.x.into());
    let moved = DMat4::from_scale_rotation_translation(DVec3::splat(2.0), turn, c.as_dvec3());
    record!(
        out,
        turn.slerp(DQuat::IDENTITY, 0.3).to_array(),
        moved.inverse().transform_point3(b.as_dvec3()).to_array()
    );
}

fn complex_numbers([a, b]: [Complex32; 2], out: &mut impl Record) {
    let parts = |z: Complex32| (z.re, z.im);
    record!(
        out,
        parts(a + b),
        parts(a * b),
        parts(a / b),
        parts(a % b),
        parts(a.inv()),
        parts(a.conj().powi(-3)),
        a.norm_sqr()
    );
    let c = Complex64::new(a.re.into(), a.im.into()) / 8.0;
    let orbit = core::iter::successors(Some(c), |z| Some(z * z + c));
    record!(out, orbit.take(100).position(|z| z.norm_sqr() > 4.0));
    let whole = Complex::new(a.re as i64, b.im as i64).powu(5);
    record!(out, whole.re, whole.im);
}

fn half_floats([x, y, z]: [f32; 3], out: &mut impl Record) {
    let (a, b) = (f16::from_f32(x), f16::from_f32(y));
    record!(
        out,
        a.to_f32(),
        (a + b).to_f32(),
        (a * b).to_f64(),
        (a / b).to_f32(),
        (a % b).to_f32(),
        a < b
    );
    record!(
        out,
        f16::from_bits(z.to_bits() as u16).to_f32(),
        f16::from_f64_const(f64::from(z) / 3.0).to_f32()
    );
    let (a, b) = (bf16::from_f32(x), bf16::from_f32(y));
    record!(out, a.to_f32(), (a - b).to_f32(), (a * b).to_f64(), a == b, a.classify() as u8);
}

fn libm_functions([x, y, _]: [f64; 3], out: &mut impl Record) {
    record!(
        out,
        libm::sin(x),
        libm::exp(x),
        libm::log1p(x),
        libm::pow(x, y),
        libm::sinh(x),
        libm::cbrt(x)
    );
    record!(
        out,
        libm::erfc(x),
        libm::lgamma(x),
        libm::fmod(x, y),
        libm::modf(x),
        libm::ldexp(x, y as i16 as i32)
    );
    let (x, y) = (x as f32, y as f32);
    record!(
        out,
        libm::tanf(x),
        libm::powf(x, y),
        libm::atan2f(y, x),
        libm::sqrtf(x),
        libm::fmaf(x, y, 1.0)
    );
}

/// dx replaces these calls with instructions.
fn exact_libm_functions([x, y, z]: [f64; 3], out: &mut impl Record) {
    record!(out, libm::sqrt(x), libm::fma(x, y, z), libm::floor(x), libm::ceil(x));
    record!(out, libm::trunc(x), libm::round(x), libm::rint(x), libm::roundeven(x));
    let (x, y, z) = (x as f32, y as f32, z as f32);
    record!(out, libm::sqrtf(x), libm::fmaf(x, y, z), libm::floorf(x), libm::ceilf(x));
    record!(out, libm::truncf(x), libm::roundf(x), libm::rintf(x), libm::roundevenf(x));
}

/// Widens 256 halves, and narrows the floats at and beside the tie above each.
fn every_half(high: u32, out: &mut impl Record) {
    let mut digest = 0u64;
    for low in 0..256 {
        let wide = f16::from_bits((high << 8 | low) as u16).to_f32();
        if wide.is_finite() {
            let step = f16::from_bits((high << 8 | low) as u16 + 1).to_f32() - wide;
            let tie = wide + step.clamp(-32.0, 32.0) / 2.0;
            for x in [wide, tie.next_down(), tie, tie.next_up()] {
                digest = digest.wrapping_mul(31) ^ u64::from(f16::from_f32(x).to_bits());
            }
        }
        let bits = if wide.is_nan() { 0 } else { wide.to_bits() };
        digest = digest.wrapping_mul(31) ^ u64::from(bits);
    }
    record!(out, digest);
}

#[dx_host]
fn samples<T>(make: impl Fn(&mut dyn FnMut() -> f32) -> T) -> std::vec::Vec<T> {
    let mut rng = crate::harness::inputs::rng();
    (0..300).map(|_| make(&mut || rng.f32() * 16.0 - 8.0)).collect()
}

mirrored! {
    glam_geometry: [Vec3; 3] = samples(|next| [(); 3].map(|()| Vec3::new(next(), next(), next())));
    complex_numbers: [Complex32; 2] = samples(|next| {
        [(); 2].map(|()| Complex::new(next(), next()))
    });
    half_floats: [f32; 3] = inputs::singles();
    every_half: u32 = std::vec::Vec::from_iter(0..256);
    libm_functions: [f64; 3] = inputs::doubles();
    exact_libm_functions: [f64; 3] = inputs::doubles();
}

#[derive(Clone, Copy, Debug, PartialEq, dx_std::Pod)]
#[repr(C)]
struct Foreign {
    small: f16,
    turn: Quat,
    brain: bf16,
    flat: Mat2,
    point: Vec3,
    wave: Complex64,
}

#[dx_global(block = 32)]
fn move_foreign(scale: Vec4, x: &[DxCell<Foreign>], out: Split<Foreign>) {
    let (tile, t) = (dx_shared!([Foreign; 32]), dx_thread_idx_x!());
    tile[t].set(x[t].get());
    dx_syncthreads!();
    let value = warp::shuffle_xor(warp::ALL, tile[31 - t].get(), 1);
    out.into_iter().for_each(|(_, out)| *out = Foreign { point: value.point * scale.w, ..value });
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![foreign_types_are_plain_data];

    fn foreign_types_are_plain_data(queue: &Queue) -> Check {
        let x = samples(|next| Foreign {
            small: f16::from_f32(next()),
            turn: Quat::from_xyzw(next(), next(), next(), next()),
            brain: bf16::from_f32(next()),
            flat: Mat2::from_cols_array(&[next(), next(), next(), next()]),
            point: Vec3::new(next(), next(), next()),
            wave: Complex::new(next().into(), next().into()),
        });
        let mut out = queue.zeros(32)?;
        queue.launch(
            Launch::new(1, 32),
            move_foreign,
            (Vec4::W * 3.0, &mut queue.upload(&x)?, &mut out),
        )?;
        same(
            &queue.download(&out)?,
            (0..32).map(|t| x[31 - (t ^ 1)]).map(|x| Foreign { point: x.point * 3.0, ..x }),
        );
        Ok(())
    }
}
