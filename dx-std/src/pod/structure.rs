//! What a type is made of, as a tree that is built at compile time.

use core::alloc::Layout;

use super::{Pod, TypeText};

/// A type's parts, and where each lies.
#[derive(Clone, Copy)]
pub struct Structure {
    pub text: TypeText,
    pub layout: Layout,
    pub parts: Parts,
    /// For one of glam's types, its alignment under glam's default (SIMD) features, which a stored
    /// file may record.
    pub simd_align: Option<usize>,
}

/// What a [`Structure`] is made of.
#[derive(Clone, Copy)]
pub enum Parts {
    /// A number, or another type with no padding whose parts dx does not know.
    None,
    Array {
        element: &'static Structure,
        len: usize,
    },
    Fields(&'static [Field]),
    Variants(&'static [Variant]),
}

/// A field's offset and type.
pub type Field = (usize, &'static Structure);

/// One variant of an enum.
#[derive(Clone, Copy)]
pub struct Variant {
    /// What marks a value as this variant. One variant may have no tag: the others then keep theirs
    /// in a niche of its fields, which is a bit pattern that those never hold.
    pub tag: Option<Tag>,
    pub fields: &'static [Field],
}

/// The integer of `bytes` bytes at `offset` whose `value` marks a variant.
#[derive(Clone, Copy)]
pub struct Tag {
    pub offset: usize,
    pub bytes: usize,
    pub value: u128,
}

impl Structure {
    /// A number, or another type with no parts.
    pub(crate) const fn named<T>(name: &str) -> Self {
        Self::new::<T>(TypeText::named(name), Parts::None)
    }

    /// A type whose parts dx does not know.
    pub(crate) const fn opaque<T>() -> Self {
        Self::new::<T>(TypeText::opaque(Layout::new::<T>()), Parts::None)
    }

    /// The array `T`.
    pub const fn array<T>(element: &'static Self, len: usize) -> Self {
        let text = TypeText::array(&element.text, len, Layout::new::<T>());
        Self::new::<T>(text, Parts::Array { element, len })
    }

    /// The struct or tuple `T`.
    pub const fn fields<T>(fields: &'static [Field]) -> Self {
        let mut text = TypeText::open_struct();
        text.fields(fields);
        Self::new::<T>(text.close(Layout::new::<T>()), Parts::Fields(fields))
    }

    /// The struct `T`, which has `N` fields of type `F` one after another.
    pub(crate) const fn repeated<T, F: Pod, const N: usize>() -> Self {
        const fn in_a_row<F: Pod, const N: usize>() -> [Field; N] {
            let (mut fields, mut i) = ([(0, F::__STRUCTURE); N], 0);
            while i < N {
                fields[i].0 = i * size_of::<F>();
                i += 1;
            }
            fields
        }
        Self::fields::<T>(const { &in_a_row::<F, N>() })
    }

    /// The enum `T`.
    pub const fn variants<T>(variants: &'static [Variant]) -> Self {
        Self::new::<T>(TypeText::variants(variants, Layout::new::<T>()), Parts::Variants(variants))
    }

    const fn new<T>(text: TypeText, parts: Parts) -> Self {
        Self { text, layout: Layout::new::<T>(), parts, simd_align: None }
    }
}
