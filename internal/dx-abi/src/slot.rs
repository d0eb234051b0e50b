//! The kinds of parameter, and the room that each takes in the parameter buffer.

/// How a kernel sees a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub enum Kind {
    /// A `Pod` value or a `bool`.
    Value = 0,
    /// `&[T]`: an address and a length.
    Slice = 1,
    /// `&[DxCell<T>]`: an address and a length.
    Cells = 2,
    /// `Split<T>`: an address and a length.
    Split = 3,
    /// `Split2<T>`: an address and a [`Window`].
    Split2 = 4,
    /// `*const T`, and the addresses in the header.
    Pointer = 5,
    /// `&[DxAtomic<T>]`: an address and a length.
    Atomics = 6,
    /// `*mut T`.
    PointerMut = 7,
}

impl Kind {
    /// The kind with this discriminant, if there is one.
    pub fn from_number(number: u16) -> Option<Self> {
        use Kind::*;
        let all = [Value, Slice, Cells, Split, Split2, Pointer, Atomics, PointerMut];
        all.into_iter().find(|&kind| kind as u16 == number)
    }
}

/// Where one value or buffer lies in the parameter buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Slot {
    /// How the kernel sees it.
    pub kind: Kind,
    /// Its byte offset, which is a multiple of 8. A buffer starts with its address.
    pub offset: u16,
    /// The size of the value, or of one of the buffer's elements.
    pub size: u32,
}

impl Slot {
    /// Whether it starts with a device address.
    #[inline]
    pub const fn is_buffer(&self) -> bool {
        !matches!(self.kind, Kind::Value)
    }

    /// Whether it is a buffer that nothing writes during the launch.
    #[inline]
    pub const fn is_read_only(&self) -> bool {
        matches!(self.kind, Kind::Slice)
    }

    /// The room that it takes in the parameter buffer.
    #[inline]
    pub const fn bytes(&self) -> usize {
        match self.kind {
            Kind::Value => (self.size as usize).next_multiple_of(8),
            Kind::Pointer | Kind::PointerMut => 8,
            Kind::Slice | Kind::Cells | Kind::Atomics | Kind::Split => 16,
            Kind::Split2 => 8 + size_of::<Window>(),
        }
    }

    /// What it counts towards [`MAX_PARAMETER_BYTES`](crate::MAX_PARAMETER_BYTES). OpenCL also
    /// takes each buffer as an argument of its own, which costs 8 bytes more.
    #[inline]
    pub const fn counted_bytes(&self) -> usize {
        self.bytes() + if self.is_buffer() { 8 } else { 0 }
    }
}

/// The size of an image, and the part of it that a launch writes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Window {
    /// The number of elements in a row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// The first column that is written, and the one after the last.
    pub xs: [usize; 2],
    /// The first row that is written, and the one after the last.
    pub ys: [usize; 2],
}
