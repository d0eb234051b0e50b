//! The layout of a kernel's parameter buffer, worked out at compile time.

use crate::{Header, Kind, Slot};

/// The limit on the sum of [`Slot::counted_bytes`] over a kernel's own parameters. OpenCL promises
/// 1024 bytes of arguments, and dx keeps the rest so that its header can grow.
pub const MAX_PARAMETER_BYTES: usize = 768;
/// The size of the largest parameter buffer.
pub const MAX_BYTES: usize = size_of::<Header>() + MAX_PARAMETER_BYTES;
/// The limit on a kernel's slots, which include the header's.
pub const MAX_SLOTS: usize = 100;

/// The type of a parameter.
#[derive(Clone, Copy)]
pub enum Shape {
    /// One slot, whose offset is not yet known, and the type text of the value or of an element.
    One(Slot, &'static str),
    /// A `DxParams` struct, whose fields are laid out as separate parameters.
    Group(Parameters),
}

/// A kernel's parameters, or the fields of a struct of them, each with its name.
pub type Parameters = &'static [(&'static str, Shape)];

/// The slots of a kernel's parameter buffer.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Signature {
    bytes: usize,
    len: usize,
    slots: [Slot; MAX_SLOTS],
}

impl Signature {
    /// The byte offset of the number of slots, for a reader that has only a signature's bytes.
    pub const LEN_OFFSET: usize = core::mem::offset_of!(Self, len);
    /// The byte offset of the first slot, likewise.
    pub const SLOTS_OFFSET: usize = core::mem::offset_of!(Self, slots);

    /// Lays out the header, and then each parameter in order.
    ///
    /// # Panics
    ///
    /// If the parameters exceed [`MAX_PARAMETER_BYTES`] or [`MAX_SLOTS`]. Callers evaluate it in a
    /// constant, so that is a compile error.
    pub const fn of(parameters: Parameters) -> Self {
        let len = Header::SLOTS.len();
        let mut slots = [Header::SLOTS[0]; MAX_SLOTS];
        slots.split_at_mut(len).0.copy_from_slice(&Header::SLOTS);
        let mut signature = Self { bytes: size_of::<Header>(), len, slots };
        let counted_bytes = signature.append(parameters);
        assert!(
            counted_bytes <= MAX_PARAMETER_BYTES,
            "the kernel's arguments take more than the 768 bytes that fit on every device; \
             pass large values in a buffer, as `&[T]`"
        );
        signature
    }

    /// Adds slots for the parameters, and returns what they count towards the size limit.
    const fn append(&mut self, mut parameters: Parameters) -> usize {
        let mut counted_bytes = 0;
        while let [(_, shape), rest @ ..] = parameters {
            parameters = rest;
            match *shape {
                Shape::Group(fields) => counted_bytes += self.append(fields),
                Shape::One(slot, _) => {
                    assert!(
                        self.len < MAX_SLOTS,
                        "the kernel has too many parameters; group values in a `Pod` struct"
                    );
                    let slot = Slot { offset: self.bytes as u16, ..slot };
                    self.slots[self.len] = slot;
                    self.len += 1;
                    self.bytes += slot.bytes();
                    counted_bytes += slot.counted_bytes();
                }
            }
        }
        counted_bytes
    }

    /// The size of the parameter buffer in 8-byte words.
    #[inline]
    pub const fn words(&self) -> usize {
        self.bytes / 8
    }

    /// The header's slots, and then the parameters'.
    #[inline]
    pub const fn slots(&self) -> &[Slot] {
        self.slots.split_at(self.len).0
    }

    /// Whether the kernel has a parameter of this kind.
    #[inline]
    pub fn has(&self, kind: Kind) -> bool {
        self.slots()[Header::SLOTS.len()..].iter().any(|slot| slot.kind == kind)
    }
}
