//! The source of `format-1-glam.ptx`, as the library of a package called `stored_glam`. It is not a
//! module of this crate.
//!
//! dx 0.1.0 made that file with its feature `glam`, under which `Quat`, `Vec4`, `Mat2` and `Mat4`
//! were aligned to 16 bytes. Never make it again, and never edit it.

#![no_std]

use dx_std::prelude::*;
use glam::{Mat2, Mat4, Quat, Vec4};

#[dx_global]
pub fn bare(matrix: Mat4, turns: &[Quat], points: Split<Vec4>) {
    for (i, point) in points {
        *point = matrix * *point + Vec4::from(turns[i].conjugate());
    }
}

/// Its fields have the same offsets whether they are aligned to 4 or to 16.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Pose {
    pub turn: Quat,
    pub at: Vec4,
}

#[dx_global]
pub fn shift(by: Pose, poses: Split<Pose>) {
    for (_, pose) in poses {
        *pose = Pose { turn: pose.turn + by.turn, at: pose.at + by.at };
    }
}

/// Its offsets and size depend on the alignment, and it is recorded as a digest.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Body {
    pub kind: u8,
    pub poses: [Pose; 2],
    pub mass: f32,
    pub to_world: Mat4,
    pub id: u16,
    pub flat: Mat2,
}

#[dx_global]
pub fn merge(extra: Body, from: &[Body], to: Split<Body>) {
    for (i, to) in to {
        to.kind += from[i].kind;
        to.poses[1] = from[i].poses[0];
        to.mass += extra.mass;
        to.to_world += from[i].to_world + extra.to_world;
        to.flat = extra.flat;
    }
}
