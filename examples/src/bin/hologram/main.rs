//! Renders a hologram and its reconstruction on the devices found, and writes both as pictures.

mod picture;
mod render;
mod scene;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use dx_examples::hologram::{Camera, Cloud, Job, Method, Optics, devices};

use picture::Picture;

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
    /// The depth that the reconstruction is focused on. Without it, the points' mean depth.
    #[arg(long, value_name = "METRES", allow_hyphen_values = true)]
    focus: Option<f64>,
    /// Shares the rows out among the devices, where otherwise each renders them all.
    #[arg(long)]
    spread: bool,
    /// The picture of the field's phase. Beside NAME.png goes NAME-reconstruction.png.
    #[arg(long, value_name = "PNG", default_value = "hologram.png")]
    output: PathBuf,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(Options { cloud, optics, method, focus, spread, output }: &Options) -> Result<()> {
    let points = cloud.read()?.unwrap_or_else(|| scene::letters(optics));
    let job = Job::new(optics, *method, &points)?;
    let camera = Camera::new(optics, &job, *focus)?;
    let mut name = output.file_stem().unwrap_or_default().to_owned();
    name.push("-reconstruction.png");
    let second_output = output.with_file_name(name);
    let (hologram, reconstruction) = (Picture::at(output)?, Picture::at(&second_output)?);
    eprintln!("{} points on {} pixels, by {method}", points.len(), job.size);
    if job.sources.is_empty() {
        eprintln!("warning: no point lights any pixel; lower --scale or raise --distance");
    }

    let render = if *spread { render::together } else { render::on_each };
    let render::Fields { field, light } = render(&devices()?, &job, &camera)?;
    hologram.write_phase(job.size, &field)?;
    eprintln!("wrote {}", output.display());
    reconstruction.write_amplitude(job.size, &light)?;
    eprintln!(
        "wrote {}, focused at {:.3e} m and {:.1} times as wide as the hologram",
        second_output.display(),
        camera.focus(),
        camera.widening()
    );
    Ok(())
}
