//! glam's types, for each version of glam that a feature turns on.
//!
//! The features also turn on glam's `scalar-math` and `libm`, so that both builds compile the same
//! code. The first leaves out the host's SIMD, which adds in another order, and the second wins
//! over `std`, whose `sin` is the platform's.

use core::mem::offset_of;

use super::{Mover, Pod, Structure};
use crate::DxData;

macro_rules! gapless {
    ($($field:ty: $($type:ident $len:literal $(simd $align:literal)?),*;)*) => {$($(
        // SAFETY: the type is `repr(C)`, and made of numbers alone with no gaps.
        unsafe impl Pod for $type {
            const __STRUCTURE: &'static Structure = &Structure {
                simd_align: Some([$($align,)? 1][0]),
                ..Structure::repeated::<Self, $field, $len>()
            };
        }
    )*)*};
}

macro_rules! padded {
    ($($type:ident { $($name:ident: $field:ty),* })*) => {$(
        // SAFETY: the type is `repr(C)`, and these are all of its fields.
        unsafe impl Pod for $type {
            const __STRUCTURE: &'static Structure = &Structure::fields::<Self>(
                const { &[$((offset_of!(Self, $name), <$field>::__STRUCTURE)),*] },
            );

            #[inline(always)]
            unsafe fn __move(from: *const Self, to: *mut Self, mover: &impl Mover) {
                // SAFETY: each field lies inside both values.
                unsafe {
                    $(<$field>::__move(&raw const (*from).$name, &raw mut (*to).$name, mover);)*
                }
            }
        }
    )*};
}

macro_rules! masks {
    ($($type:ident { $($name:ident),* })*) => {$(
        // SAFETY: these are all of its fields.
        unsafe impl DxData for $type {
            const __LAYOUT: &'static Structure =
                &Structure::fields::<Self>(
                    const { &[$((offset_of!(Self, $name), bool::__LAYOUT)),*] }
                );
            const __SAMPLE: Self = Self::FALSE;
        }
    )*};
}

macro_rules! types_of_every_version {
    () => {
        gapless! {
            f32: Vec2 2, Vec3 3, Vec4 4 simd 16, Quat 4 simd 16;
            f64: DVec2 2, DVec3 3, DVec4 4, DQuat 4;
            i32: IVec2 2, IVec3 3, IVec4 4;
            u32: UVec2 2, UVec3 3, UVec4 4;
            i8: I8Vec2 2, I8Vec3 3, I8Vec4 4;
            u8: U8Vec2 2, U8Vec3 3, U8Vec4 4;
            i16: I16Vec2 2, I16Vec3 3, I16Vec4 4;
            u16: U16Vec2 2, U16Vec3 3, U16Vec4 4;
            i64: I64Vec2 2, I64Vec3 3, I64Vec4 4;
            u64: U64Vec2 2, U64Vec3 3, U64Vec4 4;
            usize: USizeVec2 2, USizeVec3 3, USizeVec4 4;
            Vec2: Mat2 2 simd 16;
            Vec3: Mat3 3;
            Vec4: Mat4 4;
            DVec2: DMat2 2;
            DVec3: DMat3 3;
            DVec4: DMat4 4;
        }
        padded! {
            Mat3A { x_axis: Vec3A, y_axis: Vec3A, z_axis: Vec3A }
            Affine2 { matrix2: Mat2, translation: Vec2 }
            Affine3A { matrix3: Mat3A, translation: Vec3A }
            DAffine2 { matrix2: DMat2, translation: DVec2 }
            DAffine3 { matrix3: DMat3, translation: DVec3 }
        }
        masks! { BVec2 { x, y } BVec3 { x, y, z } BVec4 { x, y, z, w } }
    };
}

#[cfg(feature = "glam-030")]
mod v030 {
    use glam_030::*;

    use super::*;

    types_of_every_version!();
    padded! { Vec3A { x: f32, y: f32, z: f32 } }
}

#[cfg(feature = "glam-034")]
mod v034 {
    use glam_034::*;

    use super::*;

    types_of_every_version!();
    // This `Vec3A` has a private fourth number where the older one has padding.
    gapless! {
        f32: Vec3A 4 simd 16;
        isize: ISizeVec2 2, ISizeVec3 3, ISizeVec4 4;
    }
    padded! { Affine3 { matrix3: Mat3, translation: Vec3 } }
}
