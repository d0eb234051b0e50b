//! The log that `dx_println!` writes, in 8-byte words.
//!
//! A line is its length in words, then text and placeholders. A length of zero ends the log early.

/// The capacity of a queue's log in words. A wait on the queue empties the log.
pub const LOG_WORDS: usize = (1 << 20) / 8;

/// The counters that precede the lines of a GPU's log.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct LogHead {
    /// The words asked for so far. It stops growing soon after the log is full.
    pub used: u32,
    /// The number of lines that did not fit. It is in two 32-bit halves, because not every device
    /// has 64-bit atomics.
    pub dropped: [u32; 2],
    /// Keeps the lines aligned to 8 bytes.
    pub padding: u32,
}

/// The kind of a value, in the low byte of its first word. The rest of that word is a number, which
/// some kinds use.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Tag {
    /// A formatted value. A tuple of the style, the width, the precision and the value follows.
    Placeholder,
    /// A string. The number is its length, and its bytes follow.
    Text,
    /// An unsigned integer. The number is its size in bytes, and two words follow.
    Unsigned,
    /// A signed integer. The number is its size in bytes, and two words follow.
    Signed,
    /// A `bool`, which is the number.
    Bool,
    /// A `char`, which is the number.
    Char,
    /// An `f32`, whose bits are the number.
    F32,
    /// An `f64`, whose bits are the next word.
    F64,
    /// A `Dim3`. Three words follow.
    Dim3,
    /// A slice or an array. The number is its length, and its elements follow.
    List,
    /// A tuple. The number is its length, and its fields follow.
    Tuple,
    /// An `Option`. The number is 1 if a value follows, and otherwise 0.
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
