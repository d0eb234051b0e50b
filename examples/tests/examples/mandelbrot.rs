//! The Mandelbrot picture.

use dx_runtime::Launch;

use crate::programs::mandelbrot::{Colour, Region, mandelbrot};
use crate::{DEVICES, pixels, run_on};

/// The colour of `re + i·im`, by std's functions.
fn colour(re: f32, im: f32, max_steps: usize) -> Colour {
    let orbit = std::iter::successors(Some((re, im)), |&(x, y)| {
        Some((x * x - y * y + re, 2.0 * x * y + im))
    });
    let mut squares = orbit.map(|(x, y)| f64::from(x * x + y * y)).take(max_steps).enumerate();
    squares.find(|&(_, squared)| squared > 256.0).map_or([0; 3], |(step, squared)| {
        let angle = 0.9 * (step as f64 + 4.0 - squared.log2().log2()).max(0.0).sqrt();
        [-1.6, -1.1, -0.4].map(|lag| (127.5 - 127.5 * (angle + lag).cos()) as u8)
    })
}

#[test]
fn the_picture_follows_the_formula_with_the_same_bytes_everywhere() {
    let (width, height) = (97, 41);
    // A pixel is 1/32, so every position is exact.
    let region = Region { centre: [-0.5, 0.25], width: 97.0 / 32.0, max_steps: 100 };
    let mut first = None;
    for device in &*DEVICES {
        let queue = device.queue().unwrap();
        let mut picture = queue.upload(&vec![[1u8; 3]; width * height]).unwrap();
        let arguments = (region, picture.rows_mut(width));
        queue.launch(Launch::cover((width, height)), mandelbrot, arguments).unwrap();
        let picture = queue.download(&picture).unwrap();
        for (i, found) in picture.iter().enumerate() {
            let (x, y) = ((i % width) as f32, (i / width) as f32);
            let expected = colour(x / 32.0 - 2.0, 0.875 - y / 32.0, 100);
            let close = found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1);
            assert!(close, "{device}, ({x}, {y}): {found:?}, not {expected:?}");
        }
        assert!(*first.get_or_insert(picture.clone()) == picture, "{device}");
    }
}

#[test]
fn the_program_paints_a_set_of_the_known_area() {
    for device in &*DEVICES {
        let folder = tempfile::tempdir().unwrap();
        run_on(device, env!("CARGO_BIN_EXE_mandelbrot"), &[], folder.path());
        let bytes = pixels(&folder.path().join("mandelbrot.png"));
        assert_eq!(bytes.len(), 960 * 720 * 3);
        let black = bytes.chunks(3).filter(|&colour| colour == [0; 3]).count();
        // The area is 1.5066, and 200 steps leave a rim of slow points around it.
        let area = black as f64 * (3.2f64 / 960.0).powi(2);
        assert!((1.5..1.54).contains(&area), "{device}: {area}");
    }
}
