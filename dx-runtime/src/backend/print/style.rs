//! Formatting a value as `format!` would, with options that are only known at run time.

use std::fmt::{self, Debug};

use super::value::Value;

#[derive(Clone, Copy)]
pub struct Style<'a> {
    fill: char,
    align: char,
    plus: bool,
    alternate: bool,
    zeros: bool,
    /// Such as `x` or `?`.
    kind: &'a str,
    width: usize,
    precision: Option<usize>,
}

/// Formats a number with `format!`, which applies every option but the fill. Each arm maps a
/// `Style::kind` to the format type in the literal.
macro_rules! with_std {
    ($style:expr, $value:expr, $($kind:pat => $type:literal),*) => {{
        let (style, value) = ($style, $value);
        match style.kind {
            $($kind => match (style.plus, style.alternate) {
                (false, false) => with_std!(@ style, value, "", $type),
                (false, true) => with_std!(@ style, value, "#", $type),
                (true, false) => with_std!(@ style, value, "+", $type),
                (true, true) => with_std!(@ style, value, "+#", $type),
            },)*
        }
    }};
    (@ $style:ident, $value:ident, $flags:literal, $type:literal) => {{
        let width = if $style.zeros { $style.width } else { 0 };
        match $style.precision {
            Some(precision) => {
                format!(concat!("{0:", $flags, "01$.2$", $type, "}"), $value, width, precision)
            }
            None => format!(concat!("{0:", $flags, "01$", $type, "}"), $value, width),
        }
    }};
}

trait Float: fmt::Display + Debug + fmt::LowerExp + fmt::UpperExp {}
impl<T: fmt::Display + Debug + fmt::LowerExp + fmt::UpperExp> Float for T {}

trait Integer: Float + fmt::LowerHex + fmt::UpperHex + fmt::Octal + fmt::Binary {}
impl<T: Float + fmt::LowerHex + fmt::UpperHex + fmt::Octal + fmt::Binary> Integer for T {}

impl<'a> Style<'a> {
    /// Parses the options as dx-macros writes them: a character each for the fill, the alignment,
    /// `+`, `#` and `0`, and then the kind.
    pub fn new(text: &'a str, width: usize, precision: Option<usize>) -> Option<Self> {
        let mut rest = text.chars();
        let (fill, align) = (rest.next()?, rest.next()?);
        let (plus, alternate, zeros) =
            (rest.next()? == '+', rest.next()? == '#', rest.next()? == '0');
        Some(Self { fill, align, plus, alternate, zeros, kind: rest.as_str(), width, precision })
    }

    pub fn show(self, value: &Value) -> String {
        let debug = self.kind.ends_with('?');
        match value {
            Value::Unsigned(value) => self.integer(value),
            Value::Signed(value, size) if self.kind.starts_with(['x', 'X', 'o', 'b']) => {
                self.integer(&(*value as u128 & u128::MAX >> (128 - 8 * (*size).clamp(1, 16))))
            }
            Value::Signed(value, _) => self.integer(value),
            Value::F32(value) => self.float(value),
            Value::F64(value) => self.float(value),
            Value::Text(text) | Value::Formatted(text) if debug => format!("{text:?}"),
            Value::Text(text) | Value::Formatted(text) => self.text(text),
            Value::Char(value) if debug => format!("{value:?}"),
            Value::Char(value) => self.text(&value.to_string()),
            Value::Bool(value) => self.text(&value.to_string()),
            Value::Tuple(values) if values.is_empty() => self.text("()"),
            Value::Dim3(value) if !debug => value.to_string(),
            _ if self.alternate => format!("{:#?}", Styled { style: self, value }),
            _ => format!("{:?}", Styled { style: self, value }),
        }
    }

    fn integer(self, value: &dyn Integer) -> String {
        self.number(with_std!(
            self, value,
            "x" | "x?" => "x", "X" | "X?" => "X", "o" => "o", "b" => "b", "e" => "e", "E" => "E",
            _ => ""
        ))
    }

    fn float(self, value: &dyn Float) -> String {
        self.number(with_std!(self, value, "" => "", "e" => "e", "E" => "E", _ => "?"))
    }

    fn number(self, text: String) -> String {
        self.pad(&text, '>')
    }

    fn text(self, text: &str) -> String {
        self.pad(&text.chars().take(self.precision.unwrap_or(usize::MAX)).collect::<String>(), '<')
    }

    fn pad(self, text: &str, usual: char) -> String {
        let missing = self.width.saturating_sub(text.chars().count());
        let before = match if self.align == ' ' { usual } else { self.align } {
            '<' => 0,
            '^' => missing / 2,
            _ => missing,
        };
        let fill = self.fill.to_string();
        fill.repeat(before) + text + &fill.repeat(missing - before)
    }
}

/// A value within a list or the like, where the style applies to each part.
struct Styled<'a> {
    style: Style<'a>,
    value: &'a Value,
}

impl Debug for Styled<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let style = self.style;
        let tuple = |f: &mut fmt::Formatter<'_>, name, values: &[Value]| {
            values
                .iter()
                .fold(&mut f.debug_tuple(name), |tuple, value| {
                    tuple.field(&Styled { style, value })
                })
                .finish()
        };
        match self.value {
            Value::List(values) => {
                f.debug_list().entries(values.iter().map(|value| Styled { style, value })).finish()
            }
            Value::Tuple(values) if !values.is_empty() => tuple(f, "", values),
            Value::Option(values) => {
                tuple(f, if values.is_empty() { "None" } else { "Some" }, values)
            }
            Value::Dim3(dim) => {
                let [x, y, z] = &[dim.x, dim.y, dim.z].map(|axis| Value::Unsigned(axis as u128));
                let mut fields = f.debug_struct("Dim3");
                fields
                    .field("x", &Styled { style, value: x })
                    .field("y", &Styled { style, value: y })
                    .field("z", &Styled { style, value: z })
                    .finish()
            }
            single => f.write_str(&style.show(single)),
        }
    }
}
