//! The kernel's side of `dx_println!`: values go into a log as they are, for the host to format.

use dx_abi::Tag;

use crate::{Dim3, target};

/// A value that [`dx_println!`](crate::dx_println) takes: a number, `bool`, `char`, `str` or
/// [`Dim3`], or a reference, array, slice, `Option` or tuple of up to four of those. The trait is
/// sealed.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn show(x: &[f32]) {
///     dx_println!("thread {}: {:?}", dx_global_idx_x!(), x.get(dx_global_idx_x!()));
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// queue.launch(Launch::new(1, 2), show, (&queue.upload(&[0.5f32])?,))?;
/// queue.wait()?; // prints "thread 0: Some(0.5)" and "thread 1: None"
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a kernel cannot print `{Self}`, because its formatting code does not run on a GPU",
    note = "print its fields: numbers, `bool`, `char` and `str`, or arrays, slices, tuples and \
            options of them"
)]
pub trait Print: Sealed {}

pub trait Sealed {
    #[doc(hidden)]
    fn __print(&self, line: &mut Line);
}

/// The encoder of one line. It runs twice: with a null `words` to measure the line, and then to
/// write it.
pub struct Line {
    words: *mut u64,
    len: usize,
}

impl Line {
    #[inline(always)]
    fn word(&mut self, word: u64) {
        if !self.words.is_null() {
            // SAFETY: `print` reserved as many words as the same values took the first time.
            unsafe { self.words.add(self.len).write(word) }
        }
        self.len = self.len.wrapping_add(1);
    }

    #[inline(always)]
    fn tag(&mut self, tag: Tag, number: usize) {
        self.word(tag as u64 | (number as u64) << 8);
    }

    /// Adds the text between two placeholders.
    #[inline(always)]
    pub fn text(&mut self, text: &str) {
        text.__print(self);
    }

    /// Ends the line without a line break.
    #[inline(always)]
    pub fn leave_unbroken(&mut self) {
        self.tag(Tag::Unbroken, 0);
    }

    /// Adds a placeholder and its value. `style` is the format specifier without the width and the
    /// precision.
    #[inline(always)]
    pub fn value<T: Print + ?Sized>(
        &mut self,
        style: &str,
        width: usize,
        precision: Option<usize>,
        value: &T,
    ) {
        self.tag(Tag::Placeholder, 0);
        (style, width, precision, value).__print(self);
    }
}

/// Adds a line to the log.
///
/// # Safety
///
/// `write` must do the same both times that it is called.
#[inline(always)]
#[track_caller]
pub unsafe fn print(write: impl Fn(&mut Line)) {
    let mut line = Line { words: core::ptr::null_mut(), len: 1 };
    write(&mut line);
    let (words, len) = (target::reserve_in_log(line.len), line.len);
    if !words.is_null() {
        line = Line { words, len: 0 };
        line.word(len as u64);
        write(&mut line);
    }
}

macro_rules! printable {
    ($([$($generics:tt)*] $type:ty, |$value:ident, $line:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Print for $type {}
        impl<$($generics)*> Sealed for $type {
            #[inline(always)]
            fn __print(&self, $line: &mut Line) {
                let $value = self;
                $body
            }
        }
    )*};
}

macro_rules! integers {
    ($tag:ident: $($type:ty),*) => {$(
        printable! {
            [] $type, |value, line| {
                line.tag(Tag::$tag, size_of::<$type>());
                line.word(*value as u64);
                line.word((*value as u128 >> 64) as u64);
            };
        }
    )*};
}

integers!(Unsigned: u8, u16, u32, u64, u128, usize);
integers!(Signed: i8, i16, i32, i64, i128, isize);

macro_rules! tuples {
    ($($len:literal: $($name:ident $index:tt)*;)*) => {$(
        printable! {
            [$($name: Print),*] ($($name,)*), |_value, line| {
                line.tag(Tag::Tuple, $len);
                $(_value.$index.__print(line);)*
            };
        }
    )*};
}

tuples! { 0:; 1: A 0; 2: A 0 B 1; 3: A 0 B 1 C 2; 4: A 0 B 1 C 2 D 3; }

printable! {
    [] bool, |value, line| line.tag(Tag::Bool, usize::from(*value));
    [] char, |value, line| line.tag(Tag::Char, *value as usize);
    [] f32, |value, line| line.tag(Tag::F32, value.to_bits() as usize);
    [] f64, |value, line| {
        line.tag(Tag::F64, 0);
        line.word(value.to_bits());
    };
    [] str, |value, line| {
        line.tag(Tag::Text, value.len());
        for bytes in value.as_bytes().chunks(8) {
            line.word(bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    };
    [] Dim3, |value, line| {
        line.tag(Tag::Dim3, 0);
        [value.x, value.y, value.z].into_iter().for_each(|axis| line.word(axis as u64));
    };
    [T: Print] [T], |value, line| {
        line.tag(Tag::List, value.len());
        value.iter().for_each(|element| element.__print(line));
    };
    [T: Print, const N: usize] [T; N], |value, line| value.as_slice().__print(line);
    [T: Print] Option<T>, |value, line| {
        line.tag(Tag::Option, value.is_some().into());
        value.iter().for_each(|inner| inner.__print(line));
    };
    [T: Print + ?Sized] &T, |value, line| T::__print(value, line);
    [T: Print + ?Sized] &mut T, |value, line| T::__print(value, line);
}
