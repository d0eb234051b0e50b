//! Strings and characters.

use crate::mirror::Record;

/// UTF-8, perhaps broken, and padded with spaces.
type Text = [u8; 32];

fn strings(bytes: Text, out: &mut impl Record) {
    let text = match core::str::from_utf8(&bytes) {
        Ok(text) => text.trim(),
        Err(error) => return record!(out, error.valid_up_to(), error.error_len()),
    };
    record!(out, text.len(), text.chars().count(), text.chars().next_back(), text.is_ascii());
    record!(
        out,
        text.find('e'),
        text.rfind(char::is_numeric),
        text.starts_with("-1"),
        text.cmp("inf")
    );
    record!(
        out,
        text.split(' ').map(str::len).max(),
        text.get(1..3).map(str::len),
        text.eq_ignore_ascii_case("nan")
    );
    record!(out, text.encode_utf16().map(u32::from).sum::<u32>());
    for letter in text.chars().take(6) {
        record!(out, letter.is_alphabetic(), letter.to_digit(16), letter.to_uppercase().next());
        record!(out, letter.encode_utf8(&mut [0; 4]).as_bytes());
    }
}

fn parsing(bytes: Text, out: &mut impl Record) {
    let text = core::str::from_utf8(bytes.trim_ascii()).unwrap_or("");
    record!(
        out,
        text.parse::<u8>().ok(),
        text.parse::<i64>().ok(),
        u128::from_str_radix(text, 16).ok()
    );
    record!(out, text.parse::<f32>().ok(), text.parse::<f64>().ok());
}

#[cfg(not(target_arch = "nvptx64"))]
fn texts() -> std::vec::Vec<Text> {
    let numbers = "0 255 256 -1 +17 -9223372036854775808 9223372036854775808 ffFF00 0.1 \
                   -1e-45 1e39 NaN inf 4.9e-324 1.7976931348623157e308 \
                   9007199254740993.00000000000001 1e";
    let words = ["", "  two words", "straße", "Ωμέγα ٣", "三🦀é"];
    let broken: [&[u8]; 3] = [b"ab\xff", b"\xe4\xb8", b"\xed\xa0\x80"];
    let all = numbers.split(' ').chain(words).map(str::as_bytes).chain(broken);
    all.map(|text| core::array::from_fn(|i| *text.get(i).unwrap_or(&b' '))).collect()
}

mirrored! {
    strings: Text = texts();
    parsing: Text = texts();
}
