//! The numbers that format 1 of the stored PTX file fixes.
//!
//! The kernels in such a file have them compiled in, and must run under every later release. So
//! none may move; a change needs a new format, with the runtime still serving this one.

use core::mem::offset_of;

use crate::{
    ArrayLayout, ArrayWindow, Cause, Fault, Header, Kind, LOG_WORDS, LogHead, Slot, Tag, Window,
};
use crate::{MAX_PARAMETER_BYTES, MAX_SLOTS};

macro_rules! layout {
    ($type:ty, $size:literal: $($field:ident $offset:literal),*) => {
        const _: () = assert!(
            size_of::<$type>() == $size $(&& offset_of!($type, $field) == $offset)*
        );
    };
}

macro_rules! numbers {
    ($type:ident: $($variant:ident $number:literal),*) => {
        const _: () = assert!($($type::$variant as u32 == $number)&&*);
    };
}

/// The room that each kind takes, for a value or an element of 12 bytes.
macro_rules! slot_bytes {
    ($($kind:ident $bytes:literal),*) => {
        const _: () = assert!($(Slot::new(Kind::$kind, 0, 12).bytes() == $bytes)&&*);
    };
}

layout!(Header, 72: claim 0, fault 8, kernel 16, shared_bytes 24, log 32, offset 40, single 64);
layout!(Window, 48: width 0, height 8, xs 16, ys 32);
numbers!(Kind: Value 0, Slice 1, Cells 2, Split 3, Split2 4, Pointer 5, Atomics 6, PointerMut 7);
slot_bytes!(Value 16, Slice 16, Cells 16, Split 16, Split2 56, Pointer 8, Atomics 16, PointerMut 8);
numbers!(Kind: Elements 8, Rows 9, WarpRows 10, BlockRows 11, Components 12);
layout!(ArrayLayout<3>, 48: shape 0, strides 24);
layout!(ArrayWindow<3>, 96: layout 0, start 48, extent 72);
const _: () = assert!(MAX_PARAMETER_BYTES >= 768 && MAX_SLOTS >= 100);
const _: () = assert!(matches!(
    Header::SLOTS,
    [
        Slot { kind: Kind::Pointer, axes: 0, offset: 0, size: 1 },
        Slot { kind: Kind::Pointer, axes: 0, offset: 8, size: 1 },
        Slot { kind: Kind::Pointer, axes: 0, offset: 32, size: 1 },
    ]
));

layout!(Fault, 564: raised 0, cause 4, kernel 8, line 12, column 16, block 20, thread 32);
layout!(Fault, 564: file_len 44, message_len 48, file 52, message 308);
numbers!(Cause: Other 0, Index 1, Range 2, Comparison 3, Unwrap 4, Deadlock 5, Abort 6);

layout!(LogHead, 16: used 0, dropped 4);
numbers!(Tag: Placeholder 0, Text 1, Unsigned 2, Signed 3, Bool 4, Char 5, F32 6, F64 7, Dim3 8);
numbers!(Tag: List 9, Tuple 10, Option 11, Unbroken 12);
const _: () = assert!(LOG_WORDS == 1 << 17);
