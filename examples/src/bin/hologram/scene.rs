//! The built-in scene.

use std::f64::consts::TAU;

use dx_examples::hologram::{Optics, Point};

/// The letters "dx" in dots, fitted to the picture.
///
/// The dots are so near the plane that each lights only its surroundings, which keeps the letters
/// legible in the fringes. They recede to the right, where their rings grow.
pub fn letters(optics: &Optics) -> Vec<Point> {
    let line = |[x0, y0]: [f64; 2], [x1, y1]: [f64; 2], dots: u32| {
        let shares = (0..dots).map(move |i| f64::from(i) / f64::from(dots - 1));
        shares.map(move |share| [x0 + (x1 - x0) * share, y0 + (y1 - y0) * share])
    };
    let bowl = (1..64).map(|i| (f64::from(i) / 64.0 * TAU).sin_cos());
    let dots = (bowl.map(|(sin, cos)| [0.22 * cos - 0.34, 0.22 * sin - 0.14]))
        .chain(line([-0.12, -0.36], [-0.12, 0.38], 36))
        .chain(line([0.14, -0.35], [0.56, 0.07], 28))
        .chain(line([0.14, 0.07], [0.56, -0.35], 28));

    let unit = optics.pitch * f64::min(optics.size.height as f64, optics.size.width as f64 / 1.4);
    let point = |[x, y]: [f64; 2]| {
        let reach = f64::max((0.06 + 0.03 * x) * unit, 2.0 * optics.pitch);
        Point { x: x * unit, y: y * unit, z: reach / optics.max_sine(), amplitude: 1.0 }
    };
    dots.map(point).collect()
}
