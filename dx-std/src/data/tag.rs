//! Finds, at compile time, where rustc has put an enum's tag.
//!
//! Stable Rust does not say where the tag is, unless the enum has a `repr`. So this module inspects
//! a sample of each variant in constant evaluation, and then verifies its answer: the bytes that it
//! names are initialised in every variant, and are all that rustc reads to tell the variants apart.
//! Reading an uninitialised byte in a constant is a compile error, so a wrong answer cannot reach a
//! program.

use core::mem::{MaybeUninit, discriminant};
use core::ptr;

use crate::pod::{Field, Parts, Structure, Tag, Variant};

/// A value of one variant, and that variant's fields.
type Sample<T> = (T, &'static [Field]);

/// A run of bytes in an enum.
#[derive(Clone, Copy)]
struct Bytes {
    offset: usize,
    len: usize,
}

/// What `offset_of!` would give for a field of a variant, for which it is not stable.
///
/// # Safety
///
/// `field` must be a part of `value`.
pub const unsafe fn offset_in<T, F>(value: &T, field: &F) -> usize {
    // SAFETY: passed on from the caller.
    unsafe { ptr::from_ref(field).byte_offset_from_unsigned(value) }
}

/// Returns the variants of `T`, each with its tag. `declared_bytes` is the size of the tag, if the
/// enum's `repr` gives one.
///
/// # Safety
///
/// It must run in a constant, and `samples` must describe each variant in turn.
pub const unsafe fn find_tags<T: Copy, const N: usize>(
    samples: &[Sample<T>; N],
    declared_bytes: Option<usize>,
) -> [Variant; N] {
    let (place, untagged) = match declared_bytes {
        Some(len) => (Bytes { offset: 0, len }, None),
        None if N == 1 => (Bytes { offset: 0, len: 0 }, Some(0)),
        None => match find_niche(samples) {
            Some((niche, owner)) => (niche, Some(owner)),
            None => (Bytes { offset: 0, len: own_tag_bytes(samples) }, None),
        },
    };
    let (mut variants, mut i) = ([Variant { tag: None, fields: &[] }; N], 0);
    while i < N {
        let (sample, fields) = &samples[i];
        let value = checked_tag(sample, place);
        if !matches!(untagged, Some(owner) if owner == i) {
            variants[i].tag = Some(Tag { offset: place.offset, bytes: place.len, value });
        }
        variants[i].fields = fields;
        i += 1;
    }
    variants
}

/// Returns the integer at `place` in `sample`. Constant evaluation fails unless those bytes are the
/// whole tag and no more.
const fn checked_tag<T: Copy>(sample: &T, place: Bytes) -> u128 {
    assert!(
        gives_variant_of(sample, place, MaybeUninit::uninit()),
        "dx cannot find this enum's tag; give the enum a `#[repr(u32)]`"
    );
    // SAFETY: `gives_variant_of` has copied these bytes, so they lie inside the sample.
    unsafe { read_integer(ptr::from_ref(sample).cast::<u8>().add(place.offset), place.len) }
}

/// Whether copying `bytes` from `sample` into `other` makes `other` the same variant as `sample`.
const fn gives_variant_of<T: Copy>(sample: &T, bytes: Bytes, mut other: MaybeUninit<T>) -> bool {
    // SAFETY: only constant evaluation runs this, which checks each access. It reads no more of
    // `other` than the tag, and the callers replace all of the tag or none of it.
    unsafe {
        let from = ptr::from_ref(sample).cast::<u8>().add(bytes.offset);
        from.copy_to_nonoverlapping(other.as_mut_ptr().cast::<u8>().add(bytes.offset), bytes.len);
        discriminant_of(other.assume_init_ref()) == discriminant_of(sample)
    }
}

/// Finds the niche: the bytes of a field that also encode the tag. It returns them with the index
/// of the variant that has the field.
const fn find_niche<T: Copy>(samples: &[Sample<T>]) -> Option<(Bytes, usize)> {
    let mut i = 0;
    while i < samples.len() {
        let ((sample, fields), (other, _)) = (&samples[i], &samples[(i + 1) % samples.len()]);
        if let Some(niche) = niche_among(fields, 0, sample, other) {
            return Some((niche, i));
        }
        i += 1;
    }
    None
}

/// Finds the niche within `fields`, which start at offset `base`, by descending into the field
/// whose bytes turn `other` into the variant of `sample`.
const fn niche_among<T: Copy>(
    mut fields: &[Field],
    base: usize,
    sample: &T,
    other: &T,
) -> Option<Bytes> {
    while let [(offset, field), rest @ ..] = fields {
        let whole = Bytes { offset: base + *offset, len: field.layout.size() };
        if gives_variant_of(sample, whole, MaybeUninit::new(*other)) {
            return match field.parts {
                Parts::None => Some(whole),
                Parts::Array { element, .. } => {
                    niche_among(&[(0, element)], whole.offset, sample, other)
                }
                Parts::Fields(fields) | Parts::Variants(&[Variant { tag: None, fields }]) => {
                    niche_among(fields, whole.offset, sample, other)
                }
                Parts::Variants(
                    [Variant { tag: Some(tag), .. }, ..] | [_, Variant { tag: Some(tag), .. }, ..],
                ) => Some(Bytes { offset: whole.offset + tag.offset, len: tag.bytes }),
                Parts::Variants(_) => None,
            };
        }
        fields = rest;
    }
    None
}

/// The size of a tag that is not in a niche. rustc takes the narrowest integer that holds every
/// discriminant, and widens it into the padding that every variant would have before its first
/// field.
const fn own_tag_bytes<T>(samples: &[Sample<T>]) -> usize {
    let (mut is_signed, mut magnitudes, mut align, mut i) = (false, 0, usize::MAX, 0);
    while i < samples.len() {
        let (sample, fields) = &samples[i];
        let discriminant = discriminant_of(sample) as isize;
        is_signed |= discriminant < 0;
        magnitudes |= if discriminant < 0 { !discriminant } else { discriminant };
        if let Some(first) = first_in_memory(fields)
            && first.layout.align() < align
        {
            align = first.layout.align();
        }
        i += 1;
    }
    let bits = isize::BITS - magnitudes.leading_zeros() + is_signed as u32;
    let narrowest = bits.div_ceil(8).next_power_of_two() as usize;
    if narrowest < align && align <= size_of::<u128>() { align } else { narrowest }
}

/// The field with the lowest offset. It skips fields such as `()`, of size 0 and alignment 1.
const fn first_in_memory(mut fields: &[Field]) -> Option<&'static Structure> {
    let mut first: Option<Field> = None;
    while let [(offset, field), rest @ ..] = fields {
        let counts = field.layout.size() != 0 || field.layout.align() != 1;
        if counts && !matches!(first, Some((earlier, _)) if earlier <= *offset) {
            first = Some((*offset, field));
        }
        fields = rest;
    }
    match first {
        Some((_, field)) => Some(field),
        None => None,
    }
}

/// The discriminant as an integer, because a `Discriminant` cannot be compared in a constant.
const fn discriminant_of<T>(value: &T) -> u128 {
    let discriminant = discriminant(value);
    // SAFETY: it wraps an integer of at most 128 bits.
    unsafe { read_integer(ptr::from_ref(&discriminant).cast(), size_of_val(&discriminant)) }
}

/// Reads a little-endian integer of `len` bytes.
///
/// # Safety
///
/// `at` must hold `len` initialised bytes, and `len` must be at most 16.
pub(super) const unsafe fn read_integer(at: *const u8, len: usize) -> u128 {
    let mut bytes = [0; 16];
    // SAFETY: passed on from the caller.
    unsafe { at.copy_to_nonoverlapping(bytes.as_mut_ptr(), len) };
    u128::from_le_bytes(bytes)
}
