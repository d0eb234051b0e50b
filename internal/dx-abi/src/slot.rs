//! The kinds of parameter, and the room that each takes in the parameter buffer.

use crate::array::{ArrayLayout, ArrayWindow};

/// How a kernel sees a parameter. `Slice`, `Cells` and `Atomics` stand for an `NdSlice` if
/// [`Slot::axes`] is not zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// A `DxData` value.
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
    /// `NdSplit<T, N>`: an address and an [`ArrayWindow`], as have the kinds below.
    Elements = 8,
    /// `NdSplit<T, N, Rows>`.
    Rows = 9,
    /// `NdSplit<T, N, WarpRows>`.
    WarpRows = 10,
    /// `NdSplit<T, N, BlockRows>`.
    BlockRows = 11,
    /// `NdSplit<T, N, Components>`.
    Components = 12,
}

impl Kind {
    /// Whether its elements are shared out among the threads of a launch.
    #[inline]
    pub const fn is_split(self) -> bool {
        matches!(self, Self::Split | Self::Split2) || self.is_array_split()
    }

    /// Whether it is an `NdSplit`.
    #[inline]
    pub const fn is_array_split(self) -> bool {
        use Kind::*;
        matches!(self, Elements | Rows | WarpRows | BlockRows | Components)
    }
}

/// The most axes that an array may have.
pub const MAX_AXES: usize = 6;

/// Where one value or buffer lies in the parameter buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Slot {
    /// How the kernel sees it.
    pub kind: Kind,
    /// The number of axes of an `NdSlice` or an `NdSplit`, and 0 for any other parameter.
    pub axes: u8,
    /// Its byte offset, which is a multiple of 8. A buffer starts with its address.
    pub offset: u16,
    /// The size of the value, or of one of the buffer's elements.
    pub size: u32,
}

impl Slot {
    /// A slot that is not an N-dimensional array.
    pub const fn new(kind: Kind, offset: u16, size: usize) -> Self {
        // Saturating keeps a value of 4 GiB or more over the limit on the parameters' size.
        let size = if size > u32::MAX as usize { u32::MAX } else { size as u32 };
        Self { kind, axes: 0, offset, size }
    }

    /// The slot with these numbers, if dx could have written them.
    pub fn from_numbers(kind: u8, axes: u8, offset: u16, size: u32) -> Option<Self> {
        use Kind::*;
        let flat = [Value, Slice, Cells, Split, Split2, Pointer, Atomics, PointerMut];
        let arrays = [Slice, Cells, Atomics, Elements, Rows, WarpRows, BlockRows, Components];
        let kinds = match usize::from(axes) {
            0 => &flat[..],
            // A row needs a second axis to number it.
            1 => &arrays[..4],
            2..=MAX_AXES => &arrays[..],
            _ => return None,
        };
        let kind = *kinds.iter().find(|&&known| known as u8 == kind)?;
        Some(Self { kind, axes, offset, size })
    }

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
        let axes = self.axes as usize;
        match self.kind {
            Kind::Value => (self.size as usize).next_multiple_of(8),
            Kind::Pointer | Kind::PointerMut => 8,
            Kind::Split => 16,
            Kind::Split2 => 8 + size_of::<Window>(),
            Kind::Slice | Kind::Cells | Kind::Atomics => 16 + axes * size_of::<ArrayLayout<1>>(),
            Kind::Elements | Kind::Rows | Kind::WarpRows | Kind::BlockRows | Kind::Components => {
                16 + axes * size_of::<ArrayWindow<1>>()
            }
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
