//! `Pod` for the types of other crates, each behind its feature.

#[cfg(feature = "half")]
mod half {
    use half::{bf16, f16};

    crate::pod::numbers!(f16, bf16);
}

// SAFETY: `Complex<T>` is `repr(C)` and laid out as `[T; 2]`.
#[cfg(feature = "num-complex")]
unsafe impl<T: super::Pod> super::Pod for num_complex::Complex<T> {
    const __STRUCTURE: &'static super::Structure = &super::Structure::repeated::<Self, T, 2>();

    #[inline(always)]
    unsafe fn __move(from: *const Self, to: *mut Self, mover: &impl super::Mover) {
        // SAFETY: as above.
        unsafe { <[T; 2]>::__move(from.cast(), to.cast(), mover) }
    }
}

#[cfg(feature = "__vek")]
mod vek {
    use vek::{Extent2, Extent3, Quaternion, Vec2, Vec3, Vec4};

    use crate::pod::{Mover, Pod, Structure};

    macro_rules! vectors {
        ($($type:ident $len:literal),*) => {$(
            // SAFETY: the type is `repr(C)`, and laid out as an array of its fields.
            unsafe impl<T: Pod> Pod for $type<T> {
                const __STRUCTURE: &'static Structure = &Structure::repeated::<Self, T, $len>();

                #[inline(always)]
                unsafe fn __move(from: *const Self, to: *mut Self, mover: &impl Mover) {
                    // SAFETY: as above.
                    unsafe { <[T; $len]>::__move(from.cast(), to.cast(), mover) }
                }
            }
        )*};
    }

    vectors!(Vec2 2, Vec3 3, Vec4 4, Extent2 2, Extent3 3, Quaternion 4);
}
