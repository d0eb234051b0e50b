//! Building text at compile time.

/// A string builder for constants. It keeps the first `N` bytes of the text, while `len` counts
/// them all, so that a `Text<0>` measures a text.
#[derive(Clone, Copy)]
pub struct Text<const N: usize> {
    pub bytes: [u8; N],
    pub len: usize,
}

impl<const N: usize> Text<N> {
    pub(crate) const EMPTY: Self = Self { bytes: [0; N], len: 0 };

    pub(crate) const fn push(&mut self, text: &str) -> &mut Self {
        let (text, mut i) = (text.as_bytes(), 0);
        let len = text.len();
        while i < len && self.len + i < N {
            self.bytes[self.len + i] = text[i];
            i += 1;
        }
        self.len += len;
        self
    }

    pub(crate) const fn number(&mut self, number: u128) -> &mut Self {
        if number >= 10 {
            self.number(number / 10);
        }
        if self.len < N {
            self.bytes[self.len] = b'0' + (number % 10) as u8;
        }
        self.len += 1;
        self
    }

    /// Returns the text.
    ///
    /// # Panics
    ///
    /// If it is longer than `N` bytes.
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}
