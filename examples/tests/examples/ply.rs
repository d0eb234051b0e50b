//! Reading clouds from PLY files.

use dx_examples::hologram::{Channel, Cloud, Point};

pub const XYZ: &str = "property float x\nproperty float y\nproperty float z\n";
const RGB: &str = "property uchar red\nproperty uchar green\nproperty uchar blue\n";

/// An ASCII file with this header after its format line, and this data.
pub fn ascii(header: &str, data: &str) -> Vec<u8> {
    format!("ply\nformat ascii 1.0\n{header}end_header\n{data}").into_bytes()
}

fn read(bytes: &[u8], channel: Channel) -> anyhow::Result<Vec<Point>> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, bytes)?;
    let cloud = Cloud { ply: Some(file.path().into()), scale: 0.5, distance: 4.0, channel };
    Ok(cloud.read()?.unwrap())
}

/// The vertex (1, -2, 3), as `read` scales and moves it.
fn placed(amplitude: f64) -> [Point; 1] {
    [Point { x: 0.5, y: -1.0, z: 5.5, amplitude }]
}

fn binary(format: &str, bytes: fn(f32) -> [u8; 4]) -> Vec<u8> {
    let header = format!("ply\nformat {format} 1.0\nelement vertex 1\n{XYZ}{RGB}end_header\n");
    [header.as_bytes(), [1.0, -2.0, 3.0].map(bytes).as_flattened(), &[0, 51, 255]].concat()
}

#[test]
fn every_encoding_gives_the_same_point() {
    let plain = ascii(&format!("element vertex 1\n{XYZ}{RGB}"), "1 -2 3 0 51 255\n");
    let crowded = format!(
        "comment a note\nelement camera 1\nproperty int id\nelement vertex 1\n{RGB}\
         property double z\nproperty list uchar float weights\nproperty short y\n\
         property float nx\nproperty int x\nelement face 1\nproperty list uchar int vertex_index\n"
    );
    let odd_names = format!(
        "element vertex 1\n{XYZ}{RGB}property float normal.x\nproperty float angle_(deg)\n"
    );
    let crowded_binary = [
        format!("ply\nformat binary_big_endian 1.0\n{crowded}end_header\n")
            .replace('\n', "\r\n")
            .as_bytes(),
        &[10, 13, 10, 32, 0, 51, 255],
        &3f64.to_be_bytes(),
        &[1, 0, 0, 0, 0],
        &(-2i16).to_be_bytes(),
        &f32::NAN.to_be_bytes(),
        &1i32.to_be_bytes(),
        &[0],
    ]
    .concat();
    let packed = |ty: &str| format!("element vertex 1\n{XYZ}property {ty}\n");
    let packed_binary = [
        format!("ply\nformat binary_little_endian 1.0\n{}end_header\n", packed("uint rgb"))
            .as_bytes(),
        [1f32, -2.0, 3.0].map(f32::to_le_bytes).as_flattened(),
        &0x0000_33ff_u32.to_le_bytes(),
    ]
    .concat();
    let with_latin_1 = |file: &[u8]| [b"ply\ncomment M\xfcller, 5 \xb5m\n", &file[4..]].concat();
    for bytes in [
        ascii(&packed("uint rgb"), &format!("1 -2 3 {}", 0x0000_33ff)),
        ascii(&packed("int rgba"), &format!("1 -2 3 {}", 0xff00_33ff_u32 as i32)),
        packed_binary,
        with_latin_1(&plain),
        with_latin_1(&binary("binary_big_endian", f32::to_be_bytes)),
        ascii(&format!("element vertex 1\n{XYZ}{RGB}"), "1 -2 3 0.000000 51.000000 2.55e2"),
        String::from_utf8_lossy(&plain).replace('\n', "\r\n").into_bytes(),
        ["\u{feff}".as_bytes(), &plain].concat(),
        String::from_utf8_lossy(&plain).replace('\n', " \n\n").replace(' ', "\t ").into_bytes(),
        String::from_utf8_lossy(&plain).replace(" x", " X").replace("green", "Green").into_bytes(),
        plain,
        ascii(&odd_names, "1. -.2e1 +3 0 51 255 nan -inf"),
        ascii(&crowded, "7\n0 51 255 3e0 2 0.5 0.5 -2 9 1\n3 0 0 0\n\n"),
        binary("binary_little_endian", f32::to_le_bytes),
        binary("binary_big_endian", f32::to_be_bytes),
        crowded_binary,
    ] {
        for (channel, amplitude) in
            [(Channel::Red, 0.0), (Channel::Green, 0.2), (Channel::Blue, 1.0)]
        {
            assert_eq!(read(&bytes, channel).unwrap(), placed(amplitude));
        }
    }
}

#[test]
fn the_amplitude_follows_the_colour_type() {
    for (property, value, amplitude) in [
        ("", "", 1.0),
        ("property float green\n", "0.25", 0.25),
        ("property ushort green\n", "13107", 0.2),
        ("property uchar diffuse_green\n", "51", 0.2),
    ] {
        let bytes =
            ascii(&format!("element vertex 1\n{XYZ}{property}"), &format!("1 -2 3 {value}"));
        assert_eq!(read(&bytes, Channel::Green).unwrap(), placed(amplitude), "{property}");
    }
}

#[test]
fn a_damaged_file_is_refused_with_the_cause() {
    let vertices = |count: u64, data| ascii(&format!("element vertex {count}\n{XYZ}"), data);
    let red_only = format!("element vertex 1\n{XYZ}property uchar red\n");
    let with = |property: &str, value: &str| {
        ascii(&format!("element vertex 1\n{XYZ}property {property}\n"), &format!("1 2 3 {value}"))
    };
    for (bytes, cause) in [
        (with("uchar green", "0.5"), "the `green` of vertex 1 is 0.5"),
        (with("uchar green", "256"), "the `green` of vertex 1 is 256"),
        (with("float rgb", "4.2108e+06"), "not a `uint`"),
        (Vec::new(), "'ply'"),
        (b"ply\rformat ascii 1.0\r".to_vec(), "CR alone"),
        (b"solid cube\n".to_vec(), "'ply'"),
        (vertices(0, ""), "no vertices"),
        (ascii("element face 0\n", ""), "no vertices"),
        (ascii("element vertex 1\nproperty float x\n", "1\n"), "`y`"),
        (ascii(&red_only, "1 2 3 4\n"), "no green"),
        (ascii(&format!("element vertex 1\n{XYZ}element e 9999999\n"), "1 2 3\n"), "no properties"),
        (vertices(2, "1 2 3\n"), "after 1 of its 2"),
        (vertices(1, "1 2 3\n4 5 6\n"), "more data"),
        (vertices(2, "1 2 3\n4 5,5 6\n"), "line 9"),
        (vertices(2, "1 2 3\n4 5 six"), "line 9"),
        (vertices(2, "1 2 3 4\n5 6 7 8\n"), "line 8 has 4 values"),
        (vertices(2, "\n1 2\n3 4 5 6\n"), "line 9 has 2 values"),
        (ascii(&format!("element vertex 1\n{XYZ}property int x\n"), "1 2 3 4"), "for `x`"),
        (ascii(&format!("element vertex 1\n{XYZ}").repeat(2), "1 2 3\n4 5 6"), "twice"),
        (ascii("element vertex 1\nproperty real x\n", "1\n"), "line 4"),
        (b"ply\nformat ascii 1.0\n".to_vec(), "ends too soon"),
        (vertices(1 << 40, "1 2 3\n"), "the most is"),
    ] {
        let message = format!("{:#}", read(&bytes, Channel::Green).unwrap_err());
        assert!(message.contains(cause), "expected `{cause}` in: {message}");
    }
}

#[test]
fn a_binary_file_cut_anywhere_is_refused() {
    let bytes = binary("binary_little_endian", f32::to_le_bytes);
    for len in 0..bytes.len() {
        assert!(read(&bytes[..len], Channel::Green).is_err(), "{len}");
    }
}
