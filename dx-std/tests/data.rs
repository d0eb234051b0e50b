//! What signatures record for enums and other `DxData`, and how the host copies them.
//!
//! The expected layouts are the Rust reference's for a type with a `repr`, and for the others those
//! that `rustc -Zprint-type-sizes` reports.

use std::fmt::Debug;
use std::mem::MaybeUninit;
use std::num::NonZero;

use dx_std::__private::type_text;
use dx_std::{DxData, Pod};

#[derive(Clone, Copy, Debug, PartialEq, DxData)]
enum Shape {
    Circle { radius: f32 },
    Line(u32, f32),
    Point,
}

#[derive(Clone, Copy, Debug, PartialEq, DxData)]
#[repr(u8)]
enum Declared {
    Small(u8) = 7,
    Large(u64) = 200,
}

#[derive(Clone, Copy, Debug, PartialEq, DxData)]
#[repr(C)]
enum LikeC {
    Small(u8),
    Large(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, DxData)]
enum Signed {
    Low = -1,
    High = 128,
}

#[derive(Clone, Copy, Debug, PartialEq, DxData)]
enum Only<T> {
    One(T),
}

#[derive(Clone, Copy, Debug, PartialEq, DxData)]
enum Three<A, B> {
    First(A),
    Neither,
    Second(B, ()),
}

#[derive(Clone, Copy, Debug, PartialEq, DxData)]
struct Grid<T, const N: usize> {
    id: u16,
    cells: [[T; N]; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C, align(32))]
struct Aligned(u8);

#[test]
fn a_tag_of_its_own_is_recorded_with_its_width() {
    let shape = "{0:u32=0(4:f32)|0:u32=1(4:u32,8:f32)|0:u32=2();size=12,align=4}";
    assert_eq!(type_text::<Shape>(), shape);
    assert_eq!(type_text::<Declared>(), "{0:u8=7(1:u8)|0:u8=200(8:u64);size=16,align=8}");
    assert_eq!(type_text::<LikeC>(), "{0:u32=0(8:u8)|0:u32=1(8:u64);size=16,align=8}");
    assert_eq!(type_text::<Signed>(), "{0:u16=65535()|0:u16=128();size=2,align=2}");
    assert_eq!(type_text::<Option<u128>>(), "{0:u128=0()|0:u128=1(16:u128);size=32,align=16}");
    assert_eq!(type_text::<Result<u8, f64>>(), "{0:u8=0(1:u8)|0:u8=1(8:f64);size=16,align=8}");
    assert_eq!(type_text::<Only<f32>>(), "{(0:f32);size=4,align=4}");
}

#[test]
fn a_tag_in_a_niche_is_recorded_where_it_lies() {
    assert_eq!(type_text::<Option<NonZero<u16>>>(), "{0:u16=0()|(0:NonZero<u16>);size=2,align=2}");

    // Which value rustc takes for `None` has changed between releases.
    // SAFETY: the niche fills the value, so it has no padding.
    let none = unsafe { std::mem::transmute::<Option<char>, u32>(None) };
    assert_eq!(type_text::<Option<char>>(), format!("{{0:u32={none}()|(0:char);size=4,align=4}}"));

    #[derive(Clone, Copy, DxData)]
    #[repr(C)]
    struct Late(u64, u8, [NonZero<u8>; 1]);
    let late = "{0:u64,8:u8,9:[NonZero<u8>;1];size=16,align=8}";
    assert_eq!(type_text::<Option<Late>>(), format!("{{9:u8=0()|(0:{late});size=16,align=8}}"));
}

#[test]
fn types_with_other_valid_values_have_other_texts() {
    #[derive(Clone, Copy, DxData)]
    #[repr(u8)]
    enum Renumbered {
        Small(u8) = 7,
        Large(u64) = 201,
    }
    type Long<T> = Three<(Shape, Shape, Shape), (Shape, T)>;

    assert_ne!(type_text::<Declared>(), type_text::<Renumbered>());
    assert_ne!(type_text::<(u8, bool)>(), type_text::<(u8, u8)>());
    assert!(type_text::<Long<Declared>>().starts_with("{#"));
    assert_ne!(type_text::<Long<Declared>>(), type_text::<Long<Renumbered>>());
}

/// Copies the value over a background of `fill`, and gives the bytes.
fn copied<T: DxData + Debug + PartialEq>(value: T, fill: u8) -> Vec<u8> {
    let mut bytes = vec![fill; size_of::<T>()];
    // SAFETY: the vector has room, and the test is that it then holds a valid value.
    let back = unsafe {
        value.__copy(bytes.as_mut_ptr());
        bytes.as_ptr().cast::<MaybeUninit<T>>().read_unaligned().assume_init()
    };
    assert_eq!(back, value);
    bytes
}

/// The copy must be whole, and must write just `meaningful` bytes.
#[track_caller]
fn check<T: DxData + Debug + PartialEq>(value: T, meaningful: usize) {
    let (low, high) = (copied(value, 0), copied(value, 0xff));
    assert_eq!(low.iter().zip(high).filter(|&(&low, high)| low == high).count(), meaningful);
}

#[test]
fn a_copy_has_the_tag_and_the_fields_and_no_padding() {
    check(Shape::Circle { radius: 1.5 }, 8);
    check(Shape::Line(3, 2.5), 12);
    check(Shape::Point, 4);
    check(None::<Shape>, 4);
    check(Some(Some(Shape::Circle { radius: 0.5 })), 8);
    check(Declared::Small(9), 2);
    check(Declared::Large(9), 9);
    check(LikeC::Small(1), 5);
    check(LikeC::Large(1), 12);
    check((Signed::Low, Some(Signed::High), 'é', true), 9);
    check(Some(Aligned(4)), 2);
    check(Some(Only::One((1u64, true))), 9);
    check(None::<Only<(u64, bool)>>, 1);
    check(Three::<(u32, char), u16>::Second(5, ()), 6);
    check(Three::<u8, (u32, char)>::Second((1, 'x'), ()), 8);
    check(Three::<u8, (u32, char)>::First(1), 5);
    check(Three::<[u64; 0], u32>::Neither, 4);
    check(Some(Grid { id: 1, cells: [[Some(1u32), None], [None, Some(2)]] }), 26);
    check(None::<Grid<Option<u32>, 2>>, 4);
}
