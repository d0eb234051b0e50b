//! The text that tells one [`Pod`] type from another. It has no Rust path and no field name, so
//! two programs that each declare a struct agree on it.
//!
//! Format 1 of the stored PTX file fixes these texts, digests included; docs/build.md lists them.

use super::Pod;
use crate::abi::text::Text;

/// Each level of nesting can double a text, so a longer one gives way to its digest.
const MAX_LEN: usize = 256;

/// What a type is made of.
pub struct Structure {
    text: Text<MAX_LEN>,
    digest: u64,
}

impl Structure {
    /// A number, or another type with no parts.
    pub(crate) const fn named(name: &str) -> Self {
        let (mut structure, mut rest) = (Self::start(name, 0), name.as_bytes());
        while let [byte, others @ ..] = rest {
            structure.mix(*byte as u64);
            rest = others;
        }
        structure
    }

    /// A type whose parts dx does not know.
    pub(crate) const fn opaque<T>() -> Self {
        Self::start("{opaque", 1).close::<T>()
    }

    pub(crate) const fn array<T: Pod, const N: usize>() -> Self {
        let mut structure = Self::start("[", 2);
        structure.text.push(T::__STRUCTURE.text()).push(";").number(N as u64).push("]");
        structure.mix(T::__STRUCTURE.digest);
        structure.mix(N as u64);
        structure.bounded::<[T; N]>()
    }

    /// The struct `T`, from the offset and the type of each field.
    pub const fn fields<T>(mut fields: &[(usize, &Self)]) -> Self {
        let (mut structure, mut separator) = (Self::start("{", 3), "");
        while let [(offset, field), rest @ ..] = fields {
            if structure.text.len <= MAX_LEN {
                structure.text.push(separator).number(*offset as u64).push(":").push(field.text());
            }
            structure.mix(*offset as u64);
            structure.mix(field.digest);
            (fields, separator) = (rest, ",");
        }
        structure.close::<T>()
    }

    /// The struct `T`, which `N` fields of type `F` fill.
    pub(crate) const fn repeated<T, F: Pod, const N: usize>() -> Self {
        let (mut fields, mut i) = ([(0, F::__STRUCTURE); N], 0);
        while i < N {
            fields[i].0 = i * size_of::<F>();
            i += 1;
        }
        Self::fields::<T>(&fields)
    }

    pub(crate) const fn text(&self) -> &str {
        self.text.as_str()
    }

    const fn start(text: &str, digest: u64) -> Self {
        let mut structure = Self { text: Text::EMPTY, digest };
        structure.text.push(text);
        structure
    }

    /// One step of SplitMix64.
    const fn mix(&mut self, word: u64) {
        let z = self.digest.wrapping_add(0x9e37_79b9_7f4a_7c15) ^ word;
        let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        self.digest = z ^ z >> 31;
    }

    const fn push_layout<T>(&mut self) {
        self.text.push(";size=").number(size_of::<T>() as u64);
        self.text.push(",align=").number(align_of::<T>() as u64).push("}");
    }

    const fn close<T>(mut self) -> Self {
        self.push_layout::<T>();
        self.mix(size_of::<T>() as u64);
        self.mix(align_of::<T>() as u64);
        self.bounded::<T>()
    }

    const fn bounded<T>(mut self) -> Self {
        if self.text.len > MAX_LEN {
            self.text = Text::EMPTY;
            self.text.push("{#").number(self.digest);
            self.push_layout::<T>();
        }
        self
    }
}

/// The text that a kernel's signature records for a value or an element of type `T`.
pub const fn type_text<T: Pod>() -> &'static str {
    const { T::__STRUCTURE.text() }
}
