//! The types for which glam has SIMD code on the host, in each version that dx-std serves.
//!
//! This package turns on the `std` of glam 0.34, as its default features do.

macro_rules! version {
    ($glam:ident) => {
        use dx_std::prelude::{DxCell, DxData, Split, dx_global, dx_host, dx_thread_idx_x, warp};
        use $glam::{Affine2, Affine3A, BVec3, Mat2, Mat3A, Mat4, Quat, Vec3, Vec3A, Vec4};

        use crate::mirror::Record;

        fn simd_types([a, b]: [Mat4; 2], out: &mut impl Record) {
            let (turn, v) = (Quat::from_vec4(a.x_axis).normalize(), b.x_axis.truncate());
            let spin = Quat::from_axis_angle(v.normalize(), a.y_axis.x);
            record!(out, (turn * v).to_array(), (turn * spin).slerp(turn, 0.3).to_array());
            record!(out, (a * b).to_cols_array(), a.inverse().to_cols_array(), a.determinant());
            record!(out, a.y_axis.dot(b.y_axis), b.z_axis.length(), a.w_axis.exp().to_array());
            let flat = Mat2::from_cols_array(&b.y_axis.to_array());
            record!(out, (flat.inverse() * Mat2::from_angle(v.x)).to_cols_array());
        }

        fn aligned_types([a, b]: [Affine3A; 2], out: &mut impl Record) {
            let (p, q) = (a.translation, b.translation);
            record!(out, p.dot(q), p.cross(q).normalize().to_array(), p.angle_between(q));
            record!(out, (a * b.inverse()).to_cols_array(), a.transform_point3a(q).to_array());
            record!(out, (a.matrix3 * Mat3A::from_rotation_x(p.x)).determinant());
        }

        #[dx_host]
        fn samples<T, const N: usize>(make: fn(&[f32; N]) -> T) -> std::vec::Vec<[T; 2]> {
            let mut rng = crate::harness::inputs::rng();
            let mut one = || make(&[(); N].map(|()| rng.f32() * 16.0 - 8.0));
            (0..300).map(|_| [one(), one()]).collect()
        }

        mirrored! {
            simd_types: [Mat4; 2] = samples(Mat4::from_cols_array);
            aligned_types: [Affine3A; 2] = samples(Affine3A::from_cols_array);
        }

        #[derive(Clone, Copy, Debug, PartialEq, DxData)]
        struct Placed {
            is_positive: BVec3,
            flat: Affine2,
            solid: Affine3A,
            tint: Vec4,
        }

        #[dx_global(block = 32)]
        fn place(by: Vec3A, flat: Affine2, x: &[DxCell<Affine3A>], out: Split<Placed>) {
            let mut solid = warp::shuffle_xor(warp::ALL, x[dx_thread_idx_x!()].get(), 1);
            solid.translation += by;
            let is_positive = Vec3::from(solid.translation).cmpgt(Vec3::ZERO);
            for (_, out) in out {
                *out = Placed { is_positive, flat, solid, ..*out };
            }
        }

        #[dx_host]
        mod check {
            use super::*;
            use crate::harness::*;

            cases![aligned_types_move];

            fn aligned_types_move(queue: &Queue) -> Check {
                let x = &samples(Affine3A::from_cols_array).concat()[..32];
                let (by, flat) = (Vec3A::new(1.0, -2.0, 3.0), Affine2::from_angle(0.5));
                let blank = Placed {
                    is_positive: BVec3::FALSE,
                    flat: Affine2::ZERO,
                    solid: Affine3A::ZERO,
                    tint: Vec4::W,
                };
                let mut out = queue.filled(32, blank)?;
                queue.launch(
                    Launch::cover(32),
                    place,
                    (by, flat, &mut queue.upload(x)?, &mut out),
                )?;
                let placed = |t: usize| {
                    let solid = Affine3A { translation: x[t ^ 1].translation + by, ..x[t ^ 1] };
                    let is_positive = solid.translation.to_array().map(|it| it > 0.0).into();
                    Placed { is_positive, flat, solid, ..blank }
                };
                same(&queue.download(&out)?, (0..32).map(placed));
                Ok(())
            }
        }
    };
}

mod v030 {
    version!(glam);
}

mod v034 {
    version!(glam_034);
}
