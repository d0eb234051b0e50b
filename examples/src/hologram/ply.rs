//! Reading the vertices of a PLY file.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::string::ToString;
use std::vec::Vec;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use ply_rs_bw::parser::{ParseError, Parser, Reader};
use ply_rs_bw::ply::{ElementDef, Property, PropertyAccess, PropertyAccessResult};
use ply_rs_bw::ply::{PropertyType, ScalarType};

use super::{Channel, Point};

const MAX_ELEMENTS: usize = 1 << 24;
const AXES: [&str; 3] = ["x", "y", "z"];
/// The names of each [`Channel`].
const COLOURS: [[&str; 3]; 3] =
    [["red", "r", "diffuse_red"], ["green", "g", "diffuse_green"], ["blue", "b", "diffuse_blue"]];

/// The vertices, in the file's own unit.
pub(super) fn read(path: &Path, channel: Channel) -> Result<Vec<Point>> {
    let mut reader = Reader::new(BufReader::new(File::open(path)?));
    let skipper = Parser::<Skipped>::new();
    let header = skipper.read_header(&mut reader).map_err(brief)?;
    for ElementDef { name, count, .. } in header.elements.values() {
        ensure!(*count <= MAX_ELEMENTS, "it declares {count} of `{name}`; the most is {MAX_ELEMENTS}");
    }
    let layout = header.elements.get("vertex").filter(|layout| layout.count > 0);
    let layout = layout.context("it has no vertices")?;
    for axis in AXES {
        ensure!(number_type(layout, axis).is_some(), "its vertices have no number named `{axis}`");
    }
    let full_colour = full_colour(layout, channel)?;

    let mut vertices = Vec::<Vertex>::new();
    for element in header.elements.values() {
        if element.name == layout.name {
            let read = Parser::new().read_payload_for_element(&mut reader, element, &header);
            vertices = read.map_err(brief)?;
        } else {
            skipper.read_payload_for_element(&mut reader, element, &header).map_err(brief)?;
        }
    }
    for byte in reader.into_inner().bytes() {
        ensure!(byte?.is_ascii_whitespace(), "it holds more data than its header declares");
    }

    let point = |Vertex { position: [x, y, z], colour }| {
        let amplitude = full_colour.map_or(1.0, |full| colour[channel as usize] / full);
        Point { x, y, z, amplitude }
    };
    Ok(vertices.into_iter().map(point).collect())
}

/// The cause and the start of the line at fault, without the parser's dump of its state.
fn brief(error: ParseError) -> Error {
    let text = error.to_string();
    let cause = text.split("\n\tError:").next().unwrap_or_default().replace("\n\tString:", "");
    anyhow!("{:.160}", cause.replace(char::is_control, " "))
}

/// The value at which the channel is fully on, or `None` if the vertices have no colours.
fn full_colour(layout: &ElementDef, channel: Channel) -> Result<Option<f64>> {
    let types = COLOURS.map(|names| names.into_iter().find_map(|name| number_type(layout, name)));
    Ok(Some(match types[channel as usize] {
        Some(ScalarType::Float | ScalarType::Double) => 1.0,
        Some(ScalarType::UShort) => 65535.0,
        Some(_) => 255.0,
        None if types == [None; 3] => return Ok(None),
        None => bail!("it has no {}; choose another --channel", COLOURS[channel as usize][0]),
    }))
}

fn number_type<'a>(layout: &'a ElementDef, name: &str) -> Option<&'a ScalarType> {
    match &layout.properties.get(name)?.data_type {
        PropertyType::Scalar(scalar) => Some(scalar),
        PropertyType::List(..) => None,
    }
}

#[derive(Default)]
struct Vertex {
    position: [f64; 3],
    colour: [f64; 3],
}

impl PropertyAccess for Vertex {
    fn new() -> Self {
        Self::default()
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let value = match property {
            Property::Char(value) => value.into(),
            Property::UChar(value) => value.into(),
            Property::Short(value) => value.into(),
            Property::UShort(value) => value.into(),
            Property::Int(value) => value.into(),
            Property::UInt(value) => value.into(),
            Property::Float(value) => value.into(),
            Property::Double(value) => value,
            _ => return PropertyAccessResult::Ignored,
        };
        if let Some(axis) = AXES.iter().position(|&axis| axis == name) {
            self.position[axis] = value;
        } else if let Some(channel) = COLOURS.iter().position(|names| names.contains(&name)) {
            self.colour[channel] = value;
        }
        PropertyAccessResult::Set
    }
}

/// Any other element, such as a face.
struct Skipped;

impl PropertyAccess for Skipped {
    fn new() -> Self {
        Self
    }
}
