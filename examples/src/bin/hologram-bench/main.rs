//! Times the hologram kernel on every GPU, beside its twin in CUDA C++.

mod twin;

use std::f64::consts::PI;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use dx_examples::hologram::kernel::Complex;
use dx_examples::hologram::{Cloud, Job, Method, Optics, Point, Renderer, checksum, devices};
use dx_runtime::Device;

use twin::Twin;

const WARM_UP_ROUNDS: usize = 3;
const ROUNDS: usize = 21;
/// How far the twin may be from dx, as a share of the brightest pixel. Only their sines differ.
const TOLERANCE: f64 = 1e-12;

#[derive(Parser)]
#[command(
    name = "hologram-bench",
    about = "Times the hologram kernel on every GPU, beside its twin in CUDA C++",
    long_about = None
)]
struct Options {
    /// The program that `nvcc -O3 -arch=native` makes of cuda/hologram.cu.
    #[arg(long, value_name = "PROGRAM")]
    twin: PathBuf,
    #[command(flatten)]
    cloud: Cloud,
    #[command(flatten)]
    optics: Optics,
}

fn main() -> ExitCode {
    let outcome = run(Options::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(Options { twin, cloud, optics }: Options) -> Result<()> {
    let points = cloud.read()?.unwrap_or_else(sphere);
    let mut gpus = devices()?;
    gpus.retain(Device::is_gpu);
    ensure!(
        !gpus.is_empty(),
        "there is no GPU; it takes the feature `cuda` or `opencl`, and a driver"
    );

    println!(
        "{} points on {} pixels: ms to launch and wait, over {ROUNDS} interleaved rounds",
        points.len(),
        optics.size
    );
    for &method in Method::value_variants() {
        compare(&Job::new(&optics, method, &points)?, &gpus, &twin)?;
    }
    Ok(())
}

/// 3,748 points spread evenly over a sphere, most of which light every pixel of the default grid.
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

fn compare(job: &Job, gpus: &[Device], twin: &Path) -> Result<()> {
    let mut twin = Twin::start(twin, job)?;
    twin.render()?;
    let expected = twin.field()?;
    let mut renderers = Vec::new();
    let mut notes = Vec::new();
    for gpu in gpus {
        let mut renderer = Renderer::new(gpu, job)?;
        renderer.render(0..job.size.height)?;
        let field = renderer.field()?;
        let gap = gap(&field, &expected);
        ensure!(gap <= TOLERANCE, "by {}, {gpu} and the twin differ by {gap:e}", job.method);
        notes.push(format!("{gpu}, {gap:.0e} from the twin, checksum={:016x}", checksum(&field)));
        renderers.push(renderer);
    }

    // The twin comes last. Each round starts one further on, so that no place is anyone's own.
    let mut times = vec![Vec::new(); renderers.len() + 1];
    for round in 0..WARM_UP_ROUNDS + ROUNDS {
        for turn in 0..times.len() {
            let who = (round + turn) % times.len();
            let mut render = || match renderers.get_mut(who) {
                Some(renderer) => Ok(renderer.render(0..job.size.height)?),
                None => twin.render(),
            };
            // The first launch pays for the GPU's switch from another context.
            render()?;
            times[who].push(render()?);
        }
    }

    let spreads: Vec<_> =
        times.iter_mut().map(|times| spread(&mut times[WARM_UP_ROUNDS..])).collect();
    let [_, twin_median, _] = spreads[renderers.len()];
    notes.push(format!("CUDA C++ ({})", twin.device()));
    println!("\n{}\n   median    least     most   ratio", job.method);
    for ([least, median, most], note) in spreads.into_iter().zip(notes) {
        println!("{median:9.3}{least:9.3}{most:9.3}{:8.3}  {note}", median / twin_median);
    }
    Ok(())
}

/// The least, the median and the most, in milliseconds.
fn spread(times: &mut [Duration]) -> [f64; 3] {
    times.sort();
    [0, times.len() / 2, times.len() - 1].map(|i| times[i].as_secs_f64() * 1e3)
}

/// The largest difference as a share of the largest value, or NaN if either field holds one.
fn gap(field: &[Complex], expected: &[Complex]) -> f64 {
    let (field, expected) = (field.as_flattened(), expected.as_flattened());
    let peak = field.iter().fold(f64::MIN_POSITIVE, |peak, part| peak.max(part.abs()));
    let gaps = field.iter().zip(expected).map(|(found, expected)| (found - expected).abs());
    gaps.max_by(f64::total_cmp).unwrap_or(0.0) / peak
}
