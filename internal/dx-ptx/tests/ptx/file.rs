//! The stored file: one of each format opens, and what is damaged or something else is refused.

use dx_ptx::opencl::lower;
use dx_ptx::{BadFile, Error, File, KernelInfo};
use fastrand::Rng;

use crate::opencl::TARGETS;

const GOLDEN: &str = include_str!("../../../../tests/conformance/src/runtime/stored/format-1.ptx");

/// As dx wrote it, even where git has changed the line ends.
fn golden() -> String {
    GOLDEN.replace("\r\n", "\n")
}

fn named<'a>(file: &'a File, path: &str) -> &'a KernelInfo {
    file.kernels().iter().find(|kernel| kernel.path == format!("stored::{path}")).unwrap()
}

#[track_caller]
fn refusal(bytes: impl AsRef<[u8]>) -> BadFile {
    match File::read(bytes.as_ref()) {
        Err(Error::File(why)) => why,
        other => panic!("{:?}", other.map(|_| "it opened")),
    }
}

/// The golden file with one change and a checksum that fits, as docs/build.md describes it.
fn rewritten(more_fields: &str, from: &str, to: &str) -> String {
    let golden = golden();
    let body = golden.split_once('\n').unwrap().1.trim_end();
    assert!(body.contains(from), "{from}");
    let body = body.replace(from, to);
    let head = format!("// dx.file format=1 dx=9.9.9 bytes={}{more_fields}", body.len());
    format!("{head} crc32={:08x}\n{body}\n", crc32fast::hash((head.clone() + &body).as_bytes()))
}

#[test]
fn format_1_lists_its_kernels() {
    let file = File::read(GOLDEN.as_bytes()).unwrap();
    let brush = "brush:{0:[u8;3],4:u32;size=8,align=4}:0";
    let expected = [
        ("saxpy", "a:f32:0 x:f32:1 y:f32:3"),
        ("reverse_tiles<u32>", "x:u32:1 out:u32:2"),
        ("reverse_tiles<f32>", "x:f32:1 out:f32:2"),
        ("paint", &format!("{brush} invert:bool:0 image:u32:4 count:u32:6")),
        ("affine", "line.slope:i32:0 line.intercept:i64:0 line.x:i32:1 out:i64:3"),
        ("greet", "value:f32:0"),
        ("double_raw", "from:u32:5 to:u32:7 len:usize:0"),
        ("lane_ids", "out:u32:3"),
        ("large_tile", "out:u32:3"),
    ];
    assert_eq!(file.kernels().len(), expected.len());
    for (path, parameters) in expected {
        let kernel = named(&file, path);
        let slots = kernel.parameters.iter().zip(&kernel.slots[3..]);
        let found: Vec<_> =
            slots.map(|((name, ty), s)| format!("{name}:{ty}:{}", s.kind as u16)).collect();
        assert_eq!(found.join(" "), parameters);
        assert_eq!(kernel.is_unsafe, path == "double_raw");
        assert_eq!(kernel.cuda_only, ["lane_ids", "large_tile"].contains(&path));
    }
    let (tiles, large) = (named(&file, "reverse_tiles<f32>"), named(&file, "large_tile"));
    assert_eq!(tiles.block, Some([256, 1, 1]));
    assert_eq!((tiles.shared_bytes, tiles.launch_shared_base), (1024, 0));
    assert_eq!((large.shared_bytes, large.launch_shared_base), (64 << 10, 64 << 10));
}

#[test]
fn each_kernel_of_format_1_comes_out_alone_and_lowers_on_any_thread() {
    let file = &File::read(GOLDEN.as_bytes()).unwrap();
    std::thread::scope(|scope| {
        for kernel in file.kernels() {
            scope.spawn(move || {
                let module = file.module(kernel).unwrap();
                let text = module.to_string();
                assert_eq!(text.matches("// dx.kernel ").count(), 1);
                assert_eq!(&KernelInfo::find(&text, &kernel.path, kernel.line).unwrap().0, kernel);
                for target in TARGETS.into_iter().filter(|_| !kernel.cuda_only) {
                    lower(&module, target, Default::default()).unwrap();
                }
            });
        }
    });
}

#[test]
fn line_ends_and_a_byte_order_mark_make_no_difference() {
    let modules = |text: &str| {
        let file = File::read(text.as_bytes()).unwrap();
        Vec::from_iter(file.kernels().iter().map(|k| file.module(k).unwrap().to_string()))
    };
    let (text, expected) = (golden(), modules(GOLDEN));
    let windows = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    for copy in [&windows, text.trim_end(), &format!("{text}\n\n"), &text.replacen('\n', "\r\n", 9)]
    {
        assert!(modules(copy) == expected);
    }
}

#[test]
fn a_cut_file_is_damaged() {
    let (text, mut rng) = (golden(), Rng::with_seed(1));
    let end = text.trim_end().len();
    for len in (0..200).chain(end - 50..end).chain((0..300).map(|_| rng.usize(..end))) {
        let why = refusal(&text[..len]);
        assert!(matches!(why, BadFile::Damaged(_)), "at {len}: {why}");
    }
    let message = refusal(&text[..end / 2]).to_string();
    assert!(message.contains("cut short") && message.contains("cargo dx build-ptx"), "{message}");
}

#[test]
fn a_flipped_bit_is_damage() {
    let (mut bytes, mut rng) = (golden().into_bytes(), Rng::with_seed(2));
    let (end, format) = (bytes.len() - 1, "// dx.file format=".len());
    let places = (0..800).chain((0..500).map(|_| rng.usize(..8 * end)));
    for (at, bit) in places.map(|place| (place / 8, 1 << (place % 8))) {
        bytes[at] ^= bit;
        match refusal(&bytes) {
            BadFile::Damaged(_) => {}
            BadFile::Newer(_) if (format..format + 2).contains(&at) => {}
            other => panic!("bit {bit} of byte {at}: {other}"),
        }
        bytes[at] ^= bit;
    }
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let text = golden();
    let wide = |bytes: fn(u16) -> [u8; 2], mark: &str| -> Vec<u8> {
        mark.encode_utf16().chain(text.encode_utf16()).flat_map(bytes).collect()
    };
    for (bytes, phrase) in [
        (b"// dx.file format=2 anything\n\xff".to_vec(), "update dx"),
        (crate::fixture::HEADER.into(), "`unsafe` `Module::from_foreign_bytes`"),
        (text.split_once('\n').unwrap().1.into(), "damaged: its first line"),
        (format!("{text}// A note.\n").into(), "damaged: it has grown"),
        (wide(u16::to_le_bytes, "\u{feff}"), "UTF-16"),
        (wide(u16::to_be_bytes, "\u{feff}"), "UTF-16"),
        (wide(u16::to_le_bytes, ""), "UTF-16"),
        (b"\x7fELF\x02\x01\x01\x33\x07\0\0\0".to_vec(), "cubin"),
        (b"PK\x03\x04\x14\0\0\0".to_vec(), "binary"),
    ] {
        let message = refusal(bytes).to_string();
        assert!(message.contains(phrase), "no {phrase:?} in: {message}");
    }
}

#[test]
fn unknown_fields_are_skipped() {
    let later = rewritten(" colour=blue", " cuda_only=", " hint=1,2 cuda_only=");
    let [later, first] = [&later, GOLDEN].map(|text| File::read(text.as_bytes()).unwrap());
    assert_eq!(later.kernels(), first.kernels());
    later.module(named(&later, "saxpy")).unwrap();
}

#[test]
fn a_description_must_be_one_that_dx_could_write() {
    for (from, to) in [
        ("0:72:4,1:80:4,3:96:4", "0:72:4,1:80:4,3:88:4"),
        ("0:72:4,1:80:4,3:96:4", "0:72:4,1:80:4,8:96:4"),
        ("0:72:4,1:80:4,3:96:4", "0:72:4,1:80:4,0:96:737"),
        ("0:72:4,1:80:4,3:96:4", "0:72:4,1:80:4,0:96:4294967295"),
        ("slots=5:0:1,", "slots="),
        (" parameter=a:f32", ""),
        ("launch_shared_base=65536", "launch_shared_base=65537"),
    ] {
        assert!(matches!(refusal(rewritten("", from, to)), BadFile::Damaged(_)), "{to}");
    }
    let longer = rewritten("", "0:72:4,1:80:4,3:96:4", "0:72:4,1:80:4,0:96:736");
    let file = File::read(longer.as_bytes()).unwrap();
    let message = file.module(named(&file, "saxpy")).unwrap_err().to_string();
    assert!(message.contains("no code that fits the kernel `stored::saxpy`"), "{message}");
}
