//! The texts that signatures record for types. Stored files hold them, so none may change.

use dx_std::__private::type_text;
use dx_std::{Pod, Vec4};

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Pair<A, B>(A, B);

#[test]
fn numbers_and_arrays_are_written_as_in_rust() {
    assert_eq!(type_text::<f32>(), "f32");
    assert_eq!(type_text::<usize>(), "usize");
    assert_eq!(type_text::<()>(), "()");
    assert_eq!(type_text::<[[u8; 3]; 0]>(), "[[u8;3];0]");
    assert_eq!(type_text::<[i128; 1 << 40]>(), "[i128;1099511627776]");
}

#[test]
fn a_struct_is_its_layout_whatever_its_names() {
    #[derive(Clone, Copy, Pod)]
    #[repr(C)]
    struct Named {
        r#type: u8,
        weight: f64,
    }
    #[derive(Clone, Copy, Pod)]
    #[repr(C, align(32))]
    struct Aligned(u8, f64);
    #[derive(Clone, Copy, Pod)]
    #[repr(C)]
    struct Empty;

    assert_eq!(type_text::<Named>(), "{0:u8,8:f64;size=16,align=8}");
    assert_eq!(type_text::<Pair<u8, f64>>(), type_text::<Named>());
    assert_eq!(type_text::<Aligned>(), "{0:u8,8:f64;size=32,align=32}");
    assert_eq!(type_text::<Pair<Empty, u16>>(), "{0:{;size=0,align=1},0:u16;size=2,align=2}");
    assert_eq!(type_text::<Vec4<f32>>(), "{0:f32,4:f32,8:f32,12:f32;size=16,align=16}");
}

#[test]
fn a_manual_implementation_is_opaque() {
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Manual(u16, u16);
    // SAFETY: it is two numbers with no gap.
    unsafe impl Pod for Manual {}

    assert_eq!(type_text::<Manual>(), "{opaque;size=4,align=2}");
}

#[test]
fn a_text_that_doubles_at_each_level_gives_way_to_a_digest() {
    #[derive(Clone, Copy, Pod)]
    #[repr(C)]
    struct Two<T>(T, T);
    type Four<T> = Two<Two<Two<Two<T>>>>;
    type Twelve<T> = Four<Four<Four<T>>>;

    // The digest was worked out apart from dx, in Python.
    assert_eq!(type_text::<Four<u32>>(), "{#11296900075024958221;size=64,align=4}");
    let (unsigned, float) = (type_text::<Twelve<u32>>(), type_text::<Twelve<f32>>());
    assert!(unsigned != float && unsigned.len() <= 256, "{unsigned}");
}

#[cfg(all(feature = "glam", feature = "half", feature = "num-complex"))]
#[test]
fn the_types_of_other_crates_show_their_parts() {
    use glam_030 as glam;

    let pair = "{0:f32,4:f32;size=8,align=4}";
    // glam's feature `cuda`, which dx-cuda-std turns on, raises this alignment.
    let vec2 = format!("{{0:f32,4:f32;size=8,align={}}}", align_of::<glam::Vec2>());
    assert_eq!(type_text::<glam::Vec2>(), vec2);
    assert_eq!(type_text::<num_complex::Complex<f32>>(), pair);
    assert_eq!(type_text::<glam::IVec3>(), "{0:i32,4:i32,8:i32;size=12,align=4}");
    let mat2 = format!("{{0:{vec2},8:{vec2};size=16,align={}}}", align_of::<glam::Mat2>());
    assert_eq!(type_text::<glam::Mat2>(), mat2);
    assert_eq!([type_text::<half::f16>(), type_text::<half::bf16>()], ["f16", "bf16"]);
}
