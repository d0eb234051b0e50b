//! `DxData` for the types of `core`.

use core::mem::offset_of;
use core::num::NonZero;

use super::{DxData, find_tags, offset_in};
use crate::pod::{Field, Structure};

macro_rules! scalars {
    ($($name:expr, $type:ty = $sample:expr);*) => {$(
        // SAFETY: it has no padding, and no other type has its name.
        #[diagnostic::do_not_recommend]
        unsafe impl DxData for $type {
            const __LAYOUT: &'static Structure = &Structure::named::<Self>($name);
            const __SAMPLE: Self = $sample;
        }
    )*};
}

macro_rules! non_zero {
    ($($type:ident)*) => {
        scalars!($(concat!("NonZero<", stringify!($type), ">"), NonZero<$type> = Self::MAX);*);
    };
}

scalars!("bool", bool = false; "char", char = '\0');
non_zero!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// A sample of a variant of `Self` that holds one `$field`, with the offset and layout of that
/// field.
macro_rules! holding {
    ($variant:ident($field:ty)) => {{
        let fields: &[Field] = const {
            let sample: Self = $variant(<$field>::__SAMPLE);
            let $variant(field) = &sample else { unreachable!() };
            &[(offset_in(&sample, field), <$field>::__LAYOUT)]
        };
        ($variant(<$field>::__SAMPLE), fields)
    }};
}

// SAFETY: the structure has both variants.
#[diagnostic::do_not_recommend]
unsafe impl<T: DxData> DxData for Option<T> {
    const __LAYOUT: &'static Structure = &Structure::variants::<Self>(
        // SAFETY: this is a constant, and each field is a part of its sample.
        const { &unsafe { find_tags(&[(None, &[]), holding!(Some(T))], None) } },
    );
    const __SAMPLE: Self = None;
}

// SAFETY: the structure has both variants.
#[diagnostic::do_not_recommend]
unsafe impl<T: DxData, E: DxData> DxData for Result<T, E> {
    const __LAYOUT: &'static Structure = &Structure::variants::<Self>(
        // SAFETY: this is a constant, and each field is a part of its sample.
        const { &unsafe { find_tags(&[holding!(Ok(T)), holding!(Err(E))], None) } },
    );
    const __SAMPLE: Self = Ok(T::__SAMPLE);
}

macro_rules! tuples {
    ($($earlier:ident $at:tt)*;) => {};
    ($($earlier:ident $at:tt)*; $next:ident $index:tt $($rest:tt)*) => {
        tuples!(@one $($earlier $at)* $next $index);
        tuples!($($earlier $at)* $next $index; $($rest)*);
    };
    (@one $($type:ident $index:tt)*) => {
        // SAFETY: the structure has every field.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($type: DxData),*> DxData for ($($type,)*) {
            const __LAYOUT: &'static Structure =
                &Structure::fields::<Self>(
                    const { &[$((offset_of!(Self, $index), $type::__LAYOUT)),*] }
                );
            const __SAMPLE: Self = ($($type::__SAMPLE,)*);
        }
    };
}

tuples!(; A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
