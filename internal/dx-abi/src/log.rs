//! The log that `dx_println!` writes, in 8-byte words.
//!
//! A line is its length in words, then text and placeholders. A length of zero ends the log early.

/// How much a queue holds between two waits.
pub const LOG_WORDS: usize = (1 << 20) / 8;

/// What stands ahead of the lines on a GPU.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct LogHead {
    /// The words asked for so far. It stops growing soon after the log is full.
    pub used: u32,
    /// The lines that did not fit, in two halves, as not every device has 64-bit atomics.
    pub dropped: [u32; 2],
    /// Keeps the lines aligned to 8 bytes.
    pub padding: u32,
}

/// The low byte of a value's first word. The rest of it is a number, given in brackets here.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Tag {
    /// A tuple of the style, the width, the precision and the value follows.
    Placeholder,
    /// (length) The bytes follow.
    Text,
    /// (size) Two words follow.
    Unsigned,
    /// (size) Two words follow.
    Signed,
    /// (value)
    Bool,
    /// (value)
    Char,
    /// (bits)
    F32,
    /// The bits follow.
    F64,
    /// Three words follow.
    Dim3,
    /// (length) The values follow.
    List,
    /// (length) The values follow.
    Tuple,
    /// (length) The value follows, if there is one.
    Option,
    /// The line ends here, with no line break.
    Unbroken,
}

impl Tag {
    /// The tag with this discriminant, if there is one.
    pub fn from_byte(byte: u8) -> Option<Self> {
        use Tag::*;
        let all = [
            Placeholder,
            Text,
            Unsigned,
            Signed,
            Bool,
            Char,
            F32,
            F64,
            Dim3,
            List,
            Tuple,
            Option,
            Unbroken,
        ];
        all.into_iter().find(|&tag| tag as u8 == byte)
    }
}
