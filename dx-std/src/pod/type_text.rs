//! The text that tells one type from another in a kernel's signature. It has no Rust path and no
//! field name, so two programs that each declare a struct agree on it.
//!
//! Format 1 of the stored PTX file fixes these texts, digests included; docs/build.md lists them.

use core::alloc::Layout;

use super::structure::{Field, Tag, Variant};
use crate::abi::text::Text;

/// The longest text. Each level of nesting can double a text, so a longer one is replaced by its
/// digest.
const MAX_LEN: usize = 256;

/// A type's text, and a digest that still covers the parts which the text has no room for.
#[derive(Clone, Copy)]
pub struct TypeText {
    text: Text<MAX_LEN>,
    digest: u64,
}

impl TypeText {
    /// The text itself.
    pub const fn as_str(&self) -> &str {
        self.text.as_str()
    }

    pub(super) const fn named(name: &str) -> Self {
        let (mut named, mut rest) = (Self::start(name, 0), name.as_bytes());
        while let [byte, others @ ..] = rest {
            named.mix(*byte as u64);
            rest = others;
        }
        named
    }

    pub(super) const fn opaque(layout: Layout) -> Self {
        Self::start("{opaque", 1).close(layout)
    }

    /// The text of an array that has this layout.
    pub const fn array(element: &Self, len: usize, layout: Layout) -> Self {
        let mut array = Self::start("[", 2);
        array.text.push(element.as_str()).push(";").number(len as u128).push("]");
        array.mix(element.digest);
        array.mix(len as u64);
        array.bounded(layout)
    }

    /// The start of a struct's text. Add each [`field`](Self::field), and [`close`](Self::close)
    /// it.
    pub const fn open_struct() -> Self {
        Self::start("{", 3)
    }

    /// Adds field number `index` of a struct or a variant.
    pub const fn field(&mut self, index: usize, offset: usize, field: &Self) {
        if self.text.len <= MAX_LEN {
            self.text.push(if index == 0 { "" } else { "," });
            self.text.number(offset as u128).push(":").push(field.as_str());
        }
        self.mix(offset as u64);
        self.mix(field.digest);
    }

    pub(super) const fn fields(&mut self, fields: &[Field]) {
        let mut i = 0;
        while i < fields.len() {
            let (offset, field) = fields[i];
            self.field(i, offset, &field.text);
            i += 1;
        }
    }

    pub(super) const fn variants(variants: &[Variant], layout: Layout) -> Self {
        let (mut all, mut i) = (Self::start("{", 4), 0);
        while i < variants.len() {
            let Variant { tag, fields } = variants[i];
            all.text.push(if i == 0 { "" } else { "|" });
            all.mix(tag.is_some() as u64);
            if let Some(Tag { offset, bytes, value }) = tag {
                all.text.number(offset as u128).push(":u").number(8 * bytes as u128);
                all.text.push("=").number(value);
                all.mix(offset as u64);
                all.mix(bytes as u64);
                all.mix(value as u64);
                all.mix((value >> 64) as u64);
            }
            all.mix(fields.len() as u64);
            all.text.push("(");
            all.fields(fields);
            all.text.push(")");
            i += 1;
        }
        all.close(layout)
    }

    /// Ends the text of a type that has this layout.
    pub const fn close(mut self, layout: Layout) -> Self {
        self.push_layout(layout);
        self.mix(layout.size() as u64);
        self.mix(layout.align() as u64);
        self.bounded(layout)
    }

    /// Starts a text. `digest` is the hash's seed, which differs for each kind of type.
    const fn start(text: &str, digest: u64) -> Self {
        let mut start = Self { text: Text::EMPTY, digest };
        start.text.push(text);
        start
    }

    /// One step of SplitMix64.
    const fn mix(&mut self, word: u64) {
        let z = self.digest.wrapping_add(0x9e37_79b9_7f4a_7c15) ^ word;
        let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        self.digest = z ^ z >> 31;
    }

    const fn push_layout(&mut self, layout: Layout) {
        self.text.push(";size=").number(layout.size() as u128);
        self.text.push(",align=").number(layout.align() as u128).push("}");
    }

    /// Replaces a text that is longer than [`MAX_LEN`] by its digest and layout.
    const fn bounded(mut self, layout: Layout) -> Self {
        if self.text.len > MAX_LEN {
            self.text = Text::EMPTY;
            self.text.push("{#").number(self.digest as u128);
            self.push_layout(layout);
        }
        self
    }
}
