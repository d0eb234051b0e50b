//! Copying a value without its padding, which is uninitialised and may not be read as integers.

use super::tag::read_integer;
use crate::pod::{Field, Parts, Structure, Tag, Variant};

/// Copies the tag and the fields of a value, and leaves the padding at `to` as it is.
///
/// # Safety
///
/// `from` must hold a valid value of that structure, and `to` must have room for one.
pub(super) unsafe fn without_padding(structure: &Structure, from: *const u8, to: *mut u8) {
    // SAFETY: every part lies inside the value, and a `Parts::None` has no padding.
    unsafe {
        let copy_field = |&(offset, field): &Field| {
            without_padding(field, from.add(offset), to.add(offset));
        };
        match structure.parts {
            _ if structure.layout.size() == 0 => {}
            Parts::None => from.copy_to_nonoverlapping(to, structure.layout.size()),
            Parts::Array { element, len } => {
                (0..len).for_each(|i| copy_field(&(i * element.layout.size(), element)));
            }
            Parts::Fields(fields) => fields.iter().for_each(copy_field),
            Parts::Variants(variants) => {
                let Variant { tag, fields } = variant_of(variants, from);
                if let Some(Tag { offset, bytes, .. }) = tag {
                    from.add(offset).copy_to_nonoverlapping(to.add(offset), bytes);
                }
                fields.iter().for_each(copy_field);
            }
        }
    }
}

/// The variant that `value` holds.
///
/// # Safety
///
/// `value` must hold a valid value of the enum.
unsafe fn variant_of(variants: &[Variant], value: *const u8) -> Variant {
    // SAFETY: every variant initialises the bytes of the tag, as `find_tags` has checked.
    let holds = |tag: Tag| unsafe { read_integer(value.add(tag.offset), tag.bytes) } == tag.value;
    let tagged = variants.iter().find(|variant| variant.tag.is_some_and(holds));
    let untagged = || variants.iter().find(|variant| variant.tag.is_none());
    *tagged.or_else(untagged).expect("a valid enum is one of its variants")
}
