//! The lattice-Boltzmann solver.

use std::collections::HashMap;

use crate::programs::lattice_boltzmann::{Channel, simulate};
use crate::{DEVICES, pixels, run_on};

const PROGRAM: &str = env!("CARGO_BIN_EXE_lattice_boltzmann");

/// A position or a direction, as `[z, y, x]`.
type Point = [i32; 3];

fn points([nz, ny, nx]: Point) -> impl Iterator<Item = Point> {
    (0..nz).flat_map(move |z| (0..ny).flat_map(move |y| (0..nx).map(move |x| [z, y, x])))
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The velocity of each cell of a periodic channel in its last step, as `[z, y, x]`.
///
/// It shares no table with the example, works in `f64`, has no halo, and pushes populations where
/// the kernel pulls them.
fn plain_flow(channel: Channel, is_obstacle: fn(Point) -> bool, steps: usize) -> Vec<[f64; 3]> {
    let size @ [nz, ny, nx] = channel.size.map(|len| len as i32);
    let (viscosity, peak_speed) = (f64::from(channel.viscosity), f64::from(channel.peak_speed));
    let force = [0.0, 0.0, 8.0 * viscosity * peak_speed / f64::from(ny * ny)];
    let tau = 3.0 * viscosity + 0.5;
    let with_weight = |c: Point| {
        let axes_moved = c.iter().filter(|&&by| by != 0).count();
        Some((c, *[1.0 / 3.0, 1.0 / 18.0, 1.0 / 36.0].get(axes_moved)?))
    };
    let lattice =
        Vec::from_iter(points([3; 3]).map(|c| c.map(|by| by - 1)).filter_map(with_weight));
    let fluid = || points(size).filter(|&cell| !is_obstacle(cell));

    let at_rest = fluid().flat_map(|cell| lattice.iter().map(move |&(c, w)| ((cell, c), w)));
    let mut f: HashMap<(Point, Point), f64> = at_rest.collect();
    let mut velocities = HashMap::new();
    for _ in 0..steps {
        let mut next = HashMap::new();
        for cell @ [z, y, x] in fluid() {
            let density: f64 = lattice.iter().map(|&(c, _)| f[&(cell, c)]).sum();
            let u = [0, 1, 2].map(|axis| {
                let momentum = lattice.iter().map(|&(c, _)| f[&(cell, c)] * f64::from(c[axis]));
                (momentum.sum::<f64>() + force[axis] / 2.0) / density
            });
            velocities.insert(cell, u);
            for &(c, w) in &lattice {
                let (cu, cf) = (dot(c.map(f64::from), u), dot(c.map(f64::from), force));
                let settled = w * density * (1.0 + 3.0 * cu + 4.5 * cu * cu - 1.5 * dot(u, u));
                let source = (1.0 - 0.5 / tau) * w * (3.0 * (cf - dot(u, force)) + 9.0 * cu * cf);
                let to = [(z + c[0]).rem_euclid(nz), y + c[1], (x + c[2]).rem_euclid(nx)];
                let is_blocked = !(0..ny).contains(&to[1]) || is_obstacle(to);
                let slot = if is_blocked { (cell, c.map(|by| -by)) } else { (to, c) };
                next.insert(slot, f[&(cell, c)] + (settled - f[&(cell, c)]) / tau + source);
            }
        }
        f = next;
    }
    points(size).map(|cell| velocities.get(&cell).copied().unwrap_or_default()).collect()
}

#[test]
fn steps_agree_with_plain_rust() {
    let channel = Channel { size: [5, 6, 7], viscosity: 0.1, peak_speed: 0.2, is_periodic: true };
    // The block touches both periodic faces, so that the flow crosses every halo and their edges.
    let is_block = |[z, y, x]: Point| z < 2 && (1..4).contains(&y) && x > 4;
    let expected = plain_flow(channel, is_block, 12);
    for axis in 0..3 {
        assert!(expected.iter().any(|u| u[axis].abs() > 1e-3), "nothing moves along axis {axis}");
    }
    for device in &*DEVICES {
        let queue = device.queue().unwrap();
        let velocity = simulate(&queue, channel, |cell| is_block(cell.map(|i| i as i32)), 12);
        let found = queue.download(&velocity.unwrap()).unwrap();
        assert_eq!(found.len(), expected.len());
        for (i, (found, &[z, y, x])) in found.iter().zip(&expected).enumerate() {
            let is_close = found.as_dvec3().abs_diff_eq([x, y, z].into(), 1e-6);
            assert!(is_close, "{device}, cell {i}: {found}, not {:?}", [x, y, z]);
        }
    }
}

#[test]
fn an_empty_channel_settles_to_poiseuilles_parabola() {
    let channel =
        Channel { size: [2, 12, 3], viscosity: 0.15, peak_speed: 0.05, is_periodic: true };
    for device in &*DEVICES {
        let queue = device.queue().unwrap();
        let velocity = simulate(&queue, channel, |_| false, 700).unwrap();
        let found = queue.download(&velocity).unwrap();
        assert_eq!(found.len(), 2 * 12 * 3);
        for (found, [_, y, _]) in found.iter().zip(points([2, 12, 3])) {
            let expected = 0.05 * (1.0 - ((y as f32 - 5.5) / 6.0).powi(2));
            let is_close = found.abs_diff_eq([expected, 0.0, 0.0].into(), 0.01 * expected);
            assert!(is_close, "{device}, row {y}: {found}, not {expected}");
        }
    }
}

#[test]
fn the_program_gives_one_checksum_and_one_picture_everywhere() {
    let mut first = None;
    for device in &*DEVICES {
        let folder = tempfile::tempdir().unwrap();
        let printed = run_on(device, PROGRAM, &["--height", "24", "--steps", "40"], folder.path());
        let checksum = printed.split_once("checksum ").unwrap().1.to_owned();
        let picture = pixels(&folder.path().join("lattice_boltzmann.png"));

        // The lower wall turns the fluid clockwise, which is blue, and the upper one the other way.
        let (rows, _) = picture.as_chunks::<3>();
        let rows = Vec::from_iter(rows.chunks(288));
        assert_eq!(rows.len(), 72);
        let (top, bottom) = (rows[0][200], rows[71][200]);
        assert!(top[0] > top[2] && bottom[2] > bottom[0], "{device}: {top:?}, {bottom:?}");

        let result = (checksum, picture);
        assert!(*first.get_or_insert(result.clone()) == result, "{device}: {printed}");
    }
}
