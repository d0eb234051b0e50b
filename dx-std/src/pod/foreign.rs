//! `Pod` for the types of other crates, each behind its feature.

#[cfg(feature = "glam")]
mod glam {
    use glam::*;

    // The `A` types are left out: on a GPU they have padding where the host has a fourth lane.
    crate::pod::unpadded!(Vec2, Vec3, Vec4, Quat, Mat2, Mat3, Mat4);
    crate::pod::unpadded!(DVec2, DVec3, DVec4, DQuat, DMat2, DMat3, DMat4);
    crate::pod::unpadded!(IVec2, IVec3, IVec4, UVec2, UVec3, UVec4);
}

#[cfg(feature = "half")]
super::unpadded!(half::f16, half::bf16);

// SAFETY: `Complex<T>` is `repr(C)` and laid out as `[T; 2]`.
#[cfg(feature = "num-complex")]
unsafe impl<T: super::Pod> super::Pod for num_complex::Complex<T> {
    #[inline(always)]
    unsafe fn __move(from: *const Self, to: *mut Self, mover: &impl super::Mover) {
        // SAFETY: as above.
        unsafe { <[T; 2]>::__move(from.cast(), to.cast(), mover) }
    }
}
