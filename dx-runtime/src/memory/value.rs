//! The bytes of a value, as a device is given them.

use std::fmt;

use dx_std::__private::{BufferArg, Sink};
use dx_std::DxData;

/// A value as a launch passes it: its padding is zero, and so is the rest of its last word.
pub fn words_of<T: DxData>(value: T) -> Vec<u64> {
    struct Words(Vec<u64>);
    // SAFETY: `room` gives all of a new vector of that size.
    unsafe impl Sink for Words {
        fn room(&mut self, bytes: usize) -> *mut u8 {
            self.0 = vec![0; bytes.div_ceil(8)];
            self.0.as_mut_ptr().cast()
        }

        fn buffer(&mut self, _: BufferArg<'_>) {
            unreachable!("a value holds no buffer");
        }

        fn refuse(&mut self, _: fmt::Arguments<'_>) {
            unreachable!("any value will do");
        }
    }
    let mut words = Words(Vec::new());
    words.value(value);
    words.0
}
