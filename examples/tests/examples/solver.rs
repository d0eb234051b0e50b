//! The rigid-body solver and its scene.

use dx_examples::solver::picture::BIN;
use dx_examples::solver::{Body, Coloured, Pile, Row, Solver, WORLD, solve_serially};
use dx_runtime::{Backend, Device, Result};
use dx_std::math::Real;

use crate::{DEVICES, pixels, run_on};

const H: f64 = 0.01;
const UP: [f64; 3] = [0.0, 0.0, 1.0];
const NO_ARMS: [[f64; 3]; 2] = [[0.0; 3]; 2];

/// The forces, in the order in which the rows were given.
fn forces(
    device: &Device,
    bodies: &[Body<f64>],
    rows: &[Row<f64>],
    sweeps: usize,
) -> Result<Vec<f64>> {
    let (queue, system) = (device.queue()?, Coloured::new(rows));
    let mut solver = Solver::new(&queue, bodies, &system, H)?;
    solver.sweep(sweeps)?;
    let forces = queue.download(&solver.forces)?;
    Ok(system.positions.iter().map(|&position| forces[position]).collect())
}

fn unit_mass(sideways: f64) -> Body<f64> {
    Body { force: [sideways, 0.0, -9.81, 0.0, 0.0, 0.0], ..Body::ball(1.0, 1.0) }
}

fn column() -> Vec<Row<f64>> {
    (0..10u32).map(|k| Row::contact([k, k.checked_sub(1).unwrap_or(WORLD)], UP, NO_ARMS)).collect()
}

#[test]
fn a_column_carries_its_weight() {
    assert_eq!(Coloured::new(&column()).colours, [0..5, 5..10]);
    for device in &*DEVICES {
        for (sweeps, errors) in [(20, 31.5..32.5), (500, 5.75e-9..5.85e-9)] {
            let forces = forces(device, &[unit_mass(0.0); 10], &column(), sweeps).unwrap();
            let off = forces
                .iter()
                .zip((1..=10).rev())
                .map(|(force, n)| (force - 9.81 * f64::from(n)).abs());
            let worst = off.fold(0.0, f64::max);
            assert!(errors.contains(&worst), "{device}: {worst} after {sweeps} sweeps");
        }
    }
}

#[test]
fn friction_holds_up_to_its_limit() {
    let along = |direction| Row::contact([0, WORLD], direction, NO_ARMS);
    let rows = [
        along([1.0, 0.0, 0.0]).friction(2, 0.5),
        along([0.0, 1.0, 0.0]).friction(2, 0.5),
        along(UP),
    ];
    for device in &*DEVICES {
        for (push, friction) in [(2.0, -2.0), (8.0, -4.905)] {
            let forces = forces(device, &[unit_mass(push)], &rows, 50).unwrap();
            let are_close =
                forces.iter().zip([friction, 0.0, 9.81]).all(|(a, b)| (a - b).abs() < 1e-12);
            assert!(are_close, "{device}: {forces:?}");
        }
    }
}

/// Moving bodies with full matrices, joined at random by soft, bounded and rubbing rows.
fn tangle<T: Real>() -> (Vec<Body<T>>, Coloured<T>) {
    const BODIES: u32 = 300;
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = random.fork();
    let mut signed = move || 2.0 * noise.f64() - 1.0;
    let mut bodies = vec![Body::<T>::ball(2.0, 1.0); BODIES as usize];
    for body in &mut bodies {
        [body.velocity, body.force] = [(); 2].map(|()| [(); 6].map(|()| T::from_f64(signed())));
        for (i, j) in (0..6).flat_map(|i| (0..i).map(move |j| (i, j))) {
            body.inverse_mass[i][j] = T::from_f64(0.05 * signed());
            body.inverse_mass[j][i] = body.inverse_mass[i][j];
        }
    }
    let mut rows = Vec::new();
    for _ in 0..500 {
        let p = random.u32(..BODIES);
        let q = if random.u8(..5) == 0 { WORLD } else { (p + random.u32(1..BODIES)) % BODIES };
        let [normal, across, a, b] = [(); 4].map(|()| [(); 3].map(|()| signed()));
        let (target, softness) = (T::from_f64(signed()), T::from_f64(0.1 * random.f64()));
        let limits = [[0.0, f64::INFINITY], [-3.0, 5.0], [f64::NEG_INFINITY, f64::INFINITY]];
        let limits = limits[random.usize(..3)].map(T::from_f64);
        rows.push(Row { target, softness, limits, ..Row::contact([p, q], normal, [a, b]) });
        rows.push(Row::contact([p, q], across, [a, b]).friction(rows.len() - 1, 0.5));
    }
    (bodies, Coloured::new(&rows))
}

fn equals_a_serial_loop<T: Real>(fma: fn(T, T, T) -> T) {
    let bits = |values: &[T]| Vec::from_iter(values.iter().map(|it| it.to_f64().to_bits()));
    let ((bodies, system), h) = (tangle::<T>(), T::from_f64(H));
    let (want_forces, want_velocities) = solve_serially(&bodies, &system.rows, h, 20, fma);
    assert!(system.colours[0].len() > 128 && want_forces.iter().all(|it| it.to_f64().is_finite()));
    for device in &*DEVICES {
        let queue = device.queue().unwrap();
        let mut solver = Solver::new(&queue, &bodies, &system, h).unwrap();
        solver.sweep(20).unwrap();
        let (forces, found) = (
            queue.download(&solver.forces).unwrap(),
            queue.download(&solver.accelerations).unwrap(),
        );
        assert_eq!(bits(&forces), bits(&want_forces), "{device}");
        let velocities = Vec::from_iter(solver.finish().unwrap().iter().map(|body| body.velocity));
        assert_eq!(
            bits(velocities.as_flattened()),
            bits(want_velocities.as_flattened()),
            "{device}"
        );

        // No update is lost: the accelerations are what the forces give.
        let mut want = vec![[0.0; 6]; bodies.len()];
        for (row, force) in system.rows.iter().zip(&forces) {
            for (&body, jacobian) in row.bodies.iter().zip(row.jacobian).filter(|it| *it.0 != WORLD)
            {
                for (sum, line) in
                    want[body as usize].iter_mut().zip(bodies[body as usize].inverse_mass)
                {
                    *sum += force.to_f64()
                        * (0..6).map(|k| line[k].to_f64() * jacobian[k].to_f64()).sum::<f64>();
                }
            }
        }
        let largest = forces.iter().fold(0.0, |most, force| force.to_f64().abs().max(most));
        for (found, want) in found.as_flattened().iter().zip(want.as_flattened()) {
            let allowed = 50.0 * largest * T::EPSILON.to_f64();
            assert!((found.to_f64() - want).abs() <= allowed, "{device}: {found:?} is not {want}");
        }
    }
}

#[test]
fn f32_equals_a_serial_loop() {
    equals_a_serial_loop(f32::mul_add);
}

#[test]
fn f64_equals_a_serial_loop() {
    equals_a_serial_loop(f64::mul_add);
}

#[test]
fn a_bad_index_is_an_error_with_its_line() {
    let line = |code| {
        let mut lines = include_str!("../../src/solver/kernels.rs").lines();
        format!("solver/kernels.rs:{}:", 1 + lines.position(|line| line.contains(code)).unwrap())
    };
    let (mut bad_body, mut bad_normal) = (column(), column());
    bad_body[7].bodies[0] = 10;
    bad_normal[7].normal = 10;
    for device in &*DEVICES {
        for (rows, code) in
            [(&bad_body, "&bodies[row.bodies[side]"), (&bad_normal, "&forces[row.normal")]
        {
            let error = forces(device, &[unit_mass(0.0); 10], rows, 3).unwrap_err().to_string();
            assert!(
                error.contains(&line(code)) && error.contains("out of bounds"),
                "{device}: {error}"
            );
        }
    }
}

#[test]
fn odd_rows_give_no_wrong_numbers() {
    let rest = |body| Row::<f64>::contact([body, WORLD], UP, NO_ARMS);
    assert_eq!(Coloured::new(&[rest(0), rest(1).friction(0, 0.5)]).colours, [0..1, 1..2]);
    for device in &*DEVICES {
        let to_itself = [Row::contact([0, 0], UP, NO_ARMS)];
        let error = forces(device, &[unit_mass(0.0)], &to_itself, 1).unwrap_err().to_string();
        assert!(error.contains("joins a body to itself"), "{device}: {error}");
    }
}

#[test]
fn the_pile_settles_in_its_bin() {
    let queue = Device::open(Backend::Cpu, 0).unwrap().queue().unwrap();
    let (mut pile, mut fastest) = (Pile::<f32>::new(108), 0.0f64);
    for _ in 0..720 {
        pile.step(&queue, 10).unwrap();
        fastest = fastest.max(pile.speed());
    }
    assert!(fastest > 1.0 && pile.speed() < 0.03, "from {fastest} to {}", pile.speed());
    for (i, &([x, y, z], radius)) in pile.balls.iter().enumerate() {
        let reach = radius - 0.002;
        assert!(
            z > reach && z < 0.5 && x.abs().max(y.abs()) + reach < f64::from(BIN),
            "{:?}",
            pile.balls[i]
        );
        for &([a, b, c], other) in &pile.balls[..i] {
            assert!(
                (x - a).hypot(y - b).hypot(z - c) > reach + other,
                "ball {i} is inside another"
            );
        }
    }
}

#[test]
fn the_program_gives_the_same_animation_on_every_device() {
    let folder = tempfile::tempdir().unwrap();
    let (arguments, file) =
        (["--balls=40", "--frames=9", "--sweeps=4"], folder.path().join("pile.png"));
    let run = |device| {
        let text = run_on(device, env!("CARGO_BIN_EXE_solver"), &arguments, folder.path());
        (text.split_once("at the end").unwrap().1.to_owned(), std::fs::read(&file).unwrap())
    };
    let runs = Vec::from_iter(DEVICES.iter().map(run));
    assert!(
        runs.iter().all(|run| *run == runs[0]),
        "{:?}",
        Vec::from_iter(runs.iter().map(|it| &it.0))
    );
    let reader = png::Decoder::new(std::io::Cursor::new(&runs[0].1)).read_info().unwrap();
    assert_eq!(reader.info().animation_control().unwrap().num_frames, 9);
    // The lowest layer is red, and the floor is grey.
    let reds =
        pixels(&file).chunks(3).filter(|pixel| pixel[0] > pixel[2].saturating_add(50)).count();
    assert!((2000..40_000).contains(&reds), "{reds}");
}
