//! Reading the vertices of a PLY file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::string::String;
use std::vec::Vec;
use std::{format, fs};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_ply::{DeserializeError, ElementDef, PlyFormat, PlyHeader, PlyReader};
use serde_ply::{PropertyType, ScalarType};

use super::{Channel, Point};

const MAX_ELEMENTS: usize = 1 << 24;
/// Elements with no properties take memory when they are parsed, and none of the file.
const MAX_EMPTY_ELEMENTS: usize = 1024;
/// The names of each property that is read, in any case: the axes, each [`Channel`], and a word
/// that packs the channels as `0xAARRGGBB`.
const NAMES: [&[&str]; 7] = [
    &["x"],
    &["y"],
    &["z"],
    &["red", "r", "diffuse_red"],
    &["green", "g", "diffuse_green"],
    &["blue", "b", "diffuse_blue"],
    &["rgb", "rgba"],
];
/// The index in [`NAMES`] of the first channel. The axes come before it.
const RED: usize = 3;
/// The index in [`NAMES`] of the packed word.
const PACKED: usize = 6;

/// Where a vertex has its colour.
#[derive(Clone, Copy)]
enum Colour {
    Absent,
    /// In a property for each channel, which is fully on at this value.
    Separate(f64),
    /// In one 32-bit word.
    Packed,
}

/// The vertices, in the file's own unit.
pub(super) fn read(path: &Path, channel: Channel) -> Result<Vec<Point>> {
    let file = fs::read(path)?;
    let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&file);
    ensure!(
        !file.starts_with(b"ply\rformat"),
        "its lines end in CR alone; save it with LF or CRLF"
    );
    let (text, data) = split_header(file);
    let header = parse_header(&text)?;
    let layout = vertex_layout(&header)?;
    let colour = colour(layout, channel)?;
    let is_text = header.format == PlyFormat::Ascii;
    let file = if is_text {
        check_lines(&header, data, line_number(text.as_bytes()))?;
        // The parser wants a blank after the last number.
        [with_doubles(&text).as_bytes(), data, b"\n"].concat()
    } else {
        [text.as_bytes(), data].concat()
    };

    let mut rest = &file[..];
    let parsed: Result<BTreeMap<String, Vec<Row>>, _> = serde_ply::from_reader(&mut rest);
    let mut elements = parsed.map_err(|error| explain(error, &file, rest, is_text))?;
    ensure!(rest.trim_ascii().is_empty(), "it holds more data than its header declares");

    let types = NAMES.map(|names| number_types(layout, names).next());
    let point = |(number, Row(mut values)): (usize, Row)| {
        for (i, value) in values.iter_mut().enumerate() {
            let Some(ty) = types[i] else { continue };
            *value = narrow(*value, ty).with_context(|| {
                format!(
                    "the `{}` of vertex {number} is {value}, which its type cannot hold",
                    NAMES[i][0]
                )
            })?;
        }
        let [x, y, z, channels @ .., packed] = values;
        let amplitude = match colour {
            Colour::Absent => 1.0,
            Colour::Separate(full) => channels[channel as usize] / full,
            Colour::Packed => {
                let [_alpha, channels @ ..] = (packed as i64 as u32).to_be_bytes();
                f64::from(channels[channel as usize]) / 255.0
            }
        };
        Ok(Point { x, y, z, amplitude })
    };
    (1..).zip(elements.remove("vertex").into_iter().flatten()).map(point).collect()
}

/// The header as text, and the data after it. Only a comment or a name can be other than UTF-8, and
/// its exact characters do not matter.
fn split_header(file: &[u8]) -> (Cow<'_, str>, &[u8]) {
    let mut end = 0;
    for line in file.split_inclusive(|&byte| byte == b'\n') {
        end += line.len();
        if line.trim_ascii() == b"end_header" {
            break;
        }
    }
    (String::from_utf8_lossy(&file[..end]), &file[end..])
}

fn parse_header(text: &str) -> Result<PlyHeader> {
    let mut rest = text.as_bytes();
    let header = PlyReader::from_reader(&mut rest).map(|reader| reader.header().clone());
    header.map_err(|error| explain(error, text.as_bytes(), rest, true))
}

/// The header with every scalar declared as a `double`, because the parser refuses `18.000000` for
/// a `uchar`. [`narrow`] then applies the file's own types.
fn with_doubles(header: &str) -> String {
    let declare = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
        ["property", _, name] => format!("property double {name}\n"),
        _ => format!("{line}\n"),
    };
    header.lines().map(declare).collect()
}

/// The value as a property of this type holds it, if it can.
fn narrow(value: f64, ty: ScalarType) -> Option<f64> {
    let narrowed = match ty {
        ScalarType::F64 => return Some(value),
        ScalarType::F32 => return Some(f64::from(value as f32)),
        ScalarType::I8 => f64::from(value as i8),
        ScalarType::U8 => f64::from(value as u8),
        ScalarType::I16 => f64::from(value as i16),
        ScalarType::U16 => f64::from(value as u16),
        ScalarType::I32 => f64::from(value as i32),
        ScalarType::U32 => f64::from(value as u32),
    };
    (narrowed == value).then_some(narrowed)
}

fn vertex_layout(header: &PlyHeader) -> Result<&ElementDef> {
    for ElementDef { name, count, properties } in &header.elem_defs {
        ensure!(
            *count <= MAX_EMPTY_ELEMENTS || !properties.is_empty(),
            "its `{name}` has no properties"
        );
        ensure!(
            *count <= MAX_ELEMENTS,
            "it declares {count} of `{name}`; the most is {MAX_ELEMENTS}"
        );
    }
    let mut layouts = header.elem_defs.iter().filter(|layout| layout.name == "vertex");
    let layout = layouts.next().filter(|layout| layout.count > 0).context("it has no vertices")?;
    ensure!(layouts.next().is_none(), "it declares `vertex` twice");
    for (i, names) in NAMES.into_iter().enumerate() {
        let (found, name) = (number_types(layout, names).count(), names[0]);
        ensure!(found > 0 || i >= RED, "its vertices have no number named `{name}`");
        ensure!(found <= 1, "its vertices have {found} properties for `{name}`");
    }
    Ok(layout)
}

fn colour(layout: &ElementDef, channel: Channel) -> Result<Colour> {
    let types = [RED, RED + 1, RED + 2].map(|i| number_types(layout, NAMES[i]).next());
    if types == [None; 3] {
        return match number_types(layout, NAMES[PACKED]).next() {
            None => Ok(Colour::Absent),
            Some(ScalarType::U32 | ScalarType::I32) => Ok(Colour::Packed),
            Some(_) => bail!("its `rgb` is not a `uint`; save it with `red`, `green` and `blue`"),
        };
    }
    Ok(Colour::Separate(match types[channel as usize] {
        Some(ScalarType::F32 | ScalarType::F64) => 1.0,
        Some(ScalarType::U16) => 65535.0,
        Some(_) => 255.0,
        None => bail!("it has no {}; choose another --channel", NAMES[RED + channel as usize][0]),
    }))
}

fn number_types(layout: &ElementDef, names: &[&str]) -> impl Iterator<Item = ScalarType> {
    layout.properties.iter().filter_map(|property| match property.property_type {
        PropertyType::Scalar(scalar) if is_among(&property.name, names) => Some(scalar),
        _ => None,
    })
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// The parser ignores line ends, so a line with a value too few or too many would shift the rest.
fn check_lines(header: &PlyHeader, data: &[u8], first_line: usize) -> Result<()> {
    let data = String::from_utf8_lossy(data);
    let values = data.lines().map(|line| line.split_ascii_whitespace().count());
    let mut lines = (first_line..).zip(values).filter(|&(_, values)| values > 0);
    for ElementDef { name, count, properties } in &header.elem_defs {
        let has_list =
            properties.iter().any(|it| matches!(it.property_type, PropertyType::List { .. }));
        let declared = properties.len();
        for done in (0..*count).filter(|_| declared > 0) {
            let (line, values) = (lines.next())
                .with_context(|| format!("it ends after {done} of its {count} `{name}` lines"))?;
            ensure!(
                values == declared || (has_list && values > declared),
                "line {line} has {values} values, where the header gives a `{name}` {declared}"
            );
        }
    }
    Ok(())
}

/// The parser's error, with the line or byte at which it left `rest` unread.
fn explain(
    DeserializeError(error): DeserializeError,
    file: &[u8],
    rest: &[u8],
    is_text: bool,
) -> Error {
    let at = (file.len() - rest.len()).saturating_sub(1);
    let position = match error.kind() {
        ErrorKind::UnexpectedEof => return anyhow!("it ends too soon"),
        _ if is_text => format!("line {}", line_number(&file[..at])),
        _ => format!("byte {at}"),
    };
    Error::new(error).context(position)
}

/// The number of the line that comes after these bytes.
fn line_number(before: &[u8]) -> usize {
    before.split(|&byte| byte == b'\n').count()
}

/// A vertex, face or other element, as its value for each of [`NAMES`], or 0.
#[derive(Deserialize)]
#[serde(from = "BTreeMap<String, Value>")]
struct Row([f64; NAMES.len()]);

#[derive(Deserialize)]
#[serde(untagged)]
enum Value {
    Number(f64),
    List(IgnoredAny),
}

impl From<BTreeMap<String, Value>> for Row {
    fn from(properties: BTreeMap<String, Value>) -> Self {
        Self(NAMES.map(|names| {
            let number = properties.iter().find_map(|(name, value)| match value {
                Value::Number(number) if is_among(name, names) => Some(*number),
                _ => None,
            });
            number.unwrap_or(0.0)
        }))
    }
}
