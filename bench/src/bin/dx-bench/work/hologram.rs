//! dx-examples' hologram.

use std::f64::consts::PI;

use dx_examples::hologram::kernel::{BLOCK, Complex, Source, Window, hologram};
use dx_examples::hologram::{Job, Method, Optics, Point, Size};
use dx_std::math::sincospi;

use super::prelude::*;

pub fn run(suite: &mut Suite) {
    // A CPU gets the middle of the picture, and one point in a few.
    let (width, height, step) = suite.scale.pick([(1920, 1080, 1), (256, 128, 8), (40, 12, 64)]);
    let points = suite.points.map_or_else(sphere, <[Point]>::to_vec);
    let points = Vec::from_iter(points.into_iter().step_by(step));
    let optics = Optics { size: Size { width, height }, pitch: 4.3e-6, wavelength: 532e-9 };
    suite.row("hologram", Groups::KERNEL, |on| {
        race::<false>(on, &Job::new(&optics, Method::RayleighSommerfeld, &points)?)
    });
    suite.row("hologram, Fresnel", Groups::OTHER, |on| {
        race::<true>(on, &Job::new(&optics, Method::Fresnel, &points)?)
    });
}

fn race<const FRESNEL: bool>(on: &Target, job: &Job) -> Result<Times> {
    let Size { width, height } = job.size;
    let (shape, sources) =
        (Shape::cover([width, height], BLOCK.into()), on.queue.upload(&job.sources)?);
    let rayon = |field: &mut Buffer<Complex>| {
        in_parts!(on.host_mut(field)?, 1, |start, field| {
            for (i, out) in (start..).zip(field) {
                *out = pixel::<FRESNEL, false>(job, i);
            }
        })
    };
    let peer = |field: &mut Buffer<Complex>| {
        let [count, width, height] = [sources.len(), width, height].map(Argument::size);
        let (plane, sources) = (Argument::of(job.plane), on.memory(&sources)?);
        let arguments = [plane, sources, count, on.memory(field)?, width, height];
        let name = if FRESNEL { "hologram_fresnel" } else { "hologram" };
        // SAFETY: there are that many sources and pixels, in the layouts that the peers repeat.
        unsafe { on.peer(name, shape, &arguments, || rayon(field)) }
    };

    // Only the sines and cosines round differently from the reference's.
    let largest = |source: &Source| source.gain / if FRESNEL { 1.0 } else { source.depth_squared };
    let tolerance = 1e-14 * job.sources.iter().map(largest).sum::<f64>();
    let is_pixel = |i: usize, &[re, im]: &Complex| {
        let expected = pixel::<FRESNEL, true>(job, i);
        close(re, expected[0], tolerance) && close(im, expected[1], tolerance)
    };
    let dx = |field: &mut Buffer<Complex>| {
        let arguments = (job.plane, &sources, field.rows_mut(width));
        on.queue.launch(shape.launch(), hologram::<FRESNEL>, arguments)
    };
    on.race_into(width * height, dx, peer, |field| check::sample(field, is_pixel))
}

/// Pixel `i` in plain Rust. The reference takes std's sine, and the peer dx's faster one.
#[inline(always)]
fn pixel<const FRESNEL: bool, const REFERENCE: bool>(job: &Job, i: usize) -> Complex {
    let (u, v, plane) = ((i % job.size.width) as u32, (i / job.size.width) as u32, job.plane);
    let x = f64::from(u).mul_add(plane.pitch, plane.left);
    let y = f64::from(v).mul_add(-plane.pitch, plane.top);
    let mut sum = [0.0; 2];
    for source in &job.sources {
        let Window { left, right, top, bottom } = source.window;
        if (left..right).contains(&u) && (top..bottom).contains(&v) {
            let (s, t) = (x - source.x, y - source.y);
            let (size, phase) = if FRESNEL {
                (source.gain, s.mul_add(s, t * t).mul_add(source.curvature, source.depth))
            } else {
                let r_squared = s.mul_add(s, t.mul_add(t, source.depth_squared));
                let r = r_squared.sqrt();
                let shallow = s.abs() < plane.max_sine * r && t.abs() < plane.max_sine * r;
                (if shallow { source.gain / r_squared } else { 0.0 }, r)
            };
            let (sin, cos) = if REFERENCE { (phase % 2.0 * PI).sin_cos() } else { sincospi(phase) };
            sum = [size.mul_add(sin, sum[0]), size.mul_add(-cos, sum[1])];
        }
    }
    sum
}

/// 3,748 points spread evenly over a sphere, most of which light every pixel of the picture.
fn sphere() -> Vec<Point> {
    const POINTS: u32 = 3748;
    const RADIUS: f64 = 0.003;
    let golden_angle = PI * (3.0 - 5f64.sqrt());
    let point = |i: f64| {
        let height = 1.0 - (2.0 * i + 1.0) / f64::from(POINTS);
        let ring = RADIUS * (1.0 - height * height).sqrt();
        let (sin, cos) = (i * golden_angle).sin_cos();
        Point { x: ring * cos, y: RADIUS * height, z: 0.105 + ring * sin, amplitude: 1.0 }
    };
    (0..POINTS).map(f64::from).map(point).collect()
}
