//! Reading values back from the log.

use dx_abi::Tag;
use dx_std::Dim3;

use super::style::Style;

pub enum Value {
    Text(String),
    Unsigned(u128),
    /// With its size in bytes, which shows in hexadecimal.
    Signed(i128, usize),
    Bool(bool),
    Char(char),
    F32(f32),
    F64(f64),
    Dim3(Dim3),
    List(Vec<Value>),
    Tuple(Vec<Value>),
    /// One value or none.
    Option(Vec<Value>),
    /// The text that a placeholder came to.
    Formatted(String),
}

/// The words of a line that have yet to be decoded. Each method gives `None` if they are damaged.
pub struct Words<'a>(pub &'a [u64]);

impl Words<'_> {
    /// Its text, with any line break.
    pub fn line(mut self) -> Option<String> {
        let mut line = String::new();
        while !self.0.is_empty() {
            if self.0 == [Tag::Unbroken as u64] {
                return Some(line);
            }
            let (Value::Text(text) | Value::Formatted(text)) = self.value()? else { return None };
            line += &text;
        }
        Some(line + "\n")
    }

    fn word(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    fn wide(&mut self) -> Option<u128> {
        Some(u128::from(self.word()?) | u128::from(self.word()?) << 64)
    }

    fn values(&mut self, count: usize) -> Option<Vec<Value>> {
        (0..count).map(|_| self.value()).collect()
    }

    fn value(&mut self) -> Option<Value> {
        let first = self.word()?;
        let number = (first >> 8) as usize;
        Some(match Tag::from_byte(first as u8)? {
            Tag::Placeholder => Value::Formatted(self.placeholder()?),
            Tag::Text => {
                let bytes = self
                    .0
                    .split_off(..number.div_ceil(8))?
                    .iter()
                    .flat_map(|word| word.to_le_bytes());
                Value::Text(String::from_utf8(bytes.take(number).collect()).ok()?)
            }
            Tag::Unsigned => Value::Unsigned(self.wide()?),
            Tag::Signed => Value::Signed(self.wide()? as i128, number),
            Tag::Bool => Value::Bool(number != 0),
            Tag::Char => Value::Char(char::from_u32(number as u32)?),
            Tag::F32 => Value::F32(f32::from_bits(number as u32)),
            Tag::F64 => Value::F64(f64::from_bits(self.word()?)),
            Tag::Dim3 => Value::Dim3(Dim3::new(
                self.word()? as usize,
                self.word()? as usize,
                self.word()? as usize,
            )),
            Tag::List => Value::List(self.values(number)?),
            Tag::Tuple => Value::Tuple(self.values(number)?),
            Tag::Option => Value::Option(self.values(number)?),
            Tag::Unbroken => return None,
        })
    }

    fn placeholder(&mut self) -> Option<String> {
        let Value::Tuple(parts) = self.value()? else { return None };
        let [Value::Text(style), width, Value::Option(precision), value] = &parts[..] else {
            return None;
        };
        // `format!` panics at a width or a precision that is too large for a `u16`.
        let count = |value: &Value| match value {
            Value::Unsigned(count) => Some((*count).min(u16::MAX as u128 - 1) as usize),
            _ => None,
        };
        Some(Style::new(style, count(width)?, precision.first().and_then(count))?.show(value))
    }
}
