//! Renders a hologram on every device found, and checks that they all give the same bits.

mod picture;
mod scene;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use dx_examples::hologram::kernel::Complex;
use dx_examples::hologram::{Cloud, Job, Method, Optics, Renderer, checksum, devices};
use dx_runtime::{Device, ErrorKind};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use picture::Picture;

/// How often progress is told where there is no terminal to draw a bar on.
const NOTE_EVERY: Duration = Duration::from_secs(5);

#[derive(Parser)]
#[command(
    name = "hologram",
    about = "Renders the hologram of a cloud of points on every device, or on DX_BACKEND's alone",
    long_about = None
)]
struct Options {
    #[command(flatten)]
    cloud: Cloud,
    #[command(flatten)]
    optics: Optics,
    /// How a point's light spreads.
    #[arg(long, default_value = "rayleigh-sommerfeld")]
    method: Method,
    /// The picture to write: the phase of the field, from black at 0 to white at a whole turn.
    #[arg(long, value_name = "PNG", default_value = "hologram.png")]
    output: PathBuf,
}

fn main() -> ExitCode {
    let outcome = run(&Options::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(Options { cloud, optics, method, output }: &Options) -> Result<()> {
    let points = cloud.read()?.unwrap_or_else(|| scene::letters(optics));
    let job = Job::new(optics, *method, &points)?;
    let picture = Picture::at(output)?;
    eprintln!("{} points on {} pixels, by {method}", points.len(), job.size);
    if job.sources.is_empty() {
        eprintln!("warning: no point lights any pixel; lower --scale or raise --distance");
    }

    let devices = devices()?;
    let width = devices.iter().map(|device| device.to_string().len()).max().unwrap_or(0);
    let mut checksums = Vec::new();
    let mut first_field = None;
    for device in &devices {
        let (field, time) = match render(device, &job) {
            // Some GPUs have no `f64`.
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                eprintln!("warning: skipped {device}: {error}");
                continue;
            }
            outcome => outcome.with_context(|| format!("cannot render on {device}"))?,
        };
        let (checksum, milliseconds) = (checksum(&field), time.as_secs_f64() * 1e3);
        println!("{device:width$}  {milliseconds:9.1} ms  checksum={checksum:016x}");
        checksums.push(checksum);
        first_field.get_or_insert(field);
    }
    let field = first_field.context("no device could render the hologram")?;
    ensure!(
        checksums.iter().all(|&checksum| checksum == checksums[0]),
        "the checksums differ, so a device gave wrong numbers; no picture was written"
    );
    picture.write(job.size, &field)?;
    eprintln!("wrote {}", output.display());
    Ok(())
}

fn render(device: &Device, job: &Job) -> dx_runtime::Result<(Vec<Complex>, Duration)> {
    let style = ProgressStyle::with_template("{prefix:6} {wide_bar} {percent:>3}%, {eta} left");
    let bar = ProgressBar::new(job.size.height as u64)
        .with_style(style.expect("the template is valid"))
        .with_prefix(device.backend().to_string())
        .with_finish(ProgressFinish::AndClear);
    bar.tick();

    let mut renderer = Renderer::new(device, job)?;
    bar.reset_eta();
    let (mut time, mut next_note) = (Duration::ZERO, NOTE_EVERY);
    for rows in renderer.strips() {
        time += renderer.render(rows.clone())?;
        bar.set_position(rows.end as u64);
        if bar.is_hidden() && time >= next_note {
            eprintln!("  {}% on {device}", 100 * rows.end / job.size.height);
            next_note = time + NOTE_EVERY;
        }
    }
    Ok((renderer.field()?, time))
}
