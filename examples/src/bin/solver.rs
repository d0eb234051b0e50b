//! Drops a tower of balls into a bin on the best device present, and writes an animation of it.

use std::fs::File;
use std::hash::Hasher;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use dx_examples::solver::Pile;
use dx_examples::solver::picture::draw;
use dx_runtime::prelude::*;
use dx_std::math::Real;

const WIDTH: usize = 480;
const HEIGHT: usize = 360;
const FRAMES_PER_SECOND: u16 = 30;

/// Lets a pile of balls settle under gravity, and writes an animated PNG of it.
#[derive(Parser)]
struct Options {
    /// How many balls fall
    #[arg(long, default_value_t = 360, value_parser = clap::value_parser!(u16).range(1..=2000))]
    balls: u16,
    /// How many frames to make, at 30 a second
    #[arg(long, default_value_t = 90, value_parser = clap::value_parser!(u16).range(1..=900))]
    frames: u16,
    /// How many sweeps each step takes
    #[arg(long, default_value_t = 20)]
    sweeps: usize,
    /// Solve in f64, and not in f32
    #[arg(long)]
    f64: bool,
    /// Where to write it. A viewer that cannot animate shows the last frame
    #[arg(long, default_value = "pile.png")]
    output: PathBuf,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let (queue, out) = (Device::best()?.queue()?, options.output.display());
    let frames =
        if options.f64 { film::<f64>(&queue, &options) } else { film::<f32>(&queue, &options) }?;
    write(&options.output, &frames).with_context(|| format!("cannot write {out}"))?;
    println!("wrote {out}");
    Ok(())
}

fn film<T: Real>(queue: &Queue, options: &Options) -> Result<Vec<Vec<[u8; 3]>>> {
    let (mut pile, start) = (Pile::<T>::new(options.balls.into()), Instant::now());
    let (mut image, mut frames) = (queue.zeros::<[u8; 3]>(WIDTH * HEIGHT)?, Vec::new());
    let steps = (1.0 / Pile::<T>::STEP / f64::from(FRAMES_PER_SECOND)).round() as usize;
    let (mut rows, mut colours) = (0, 0);
    for _ in 0..options.frames {
        for _ in 0..steps {
            let system = pile.step(queue, options.sweeps)?;
            (rows, colours) = (system.rows.len(), system.colours.len());
        }
        let balls = queue.upload(&pile.to_draw())?;
        queue.launch(Launch::cover((WIDTH, HEIGHT)), draw, (&balls, image.rows_mut(WIDTH)))?;
        frames.push(queue.download(&image)?);
    }

    // The checksum is the same on every device.
    let mut checksum = fnv::FnvHasher::default();
    for coordinate in pile.balls.iter().flat_map(|&(centre, _)| centre) {
        checksum.write_u64(coordinate.to_bits());
    }
    println!("{}: {} steps in {:.2?}", queue.device(), steps * frames.len(), start.elapsed());
    let (speed, checksum) = (pile.speed(), checksum.finish());
    println!(
        "at the end: {rows} rows in {colours} colours, {speed:.3} m/s, checksum={checksum:016x}"
    );
    Ok(frames)
}

fn write(path: &Path, frames: &[Vec<[u8; 3]>]) -> Result<()> {
    let mut encoder =
        png::Encoder::new(BufWriter::new(File::create(path)?), WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_animated(frames.len() as u32, 0)?;
    encoder.set_frame_delay(1, FRAMES_PER_SECOND)?;
    encoder.set_sep_def_img(true)?;
    let mut writer = encoder.write_header()?;
    for frame in frames.last().into_iter().chain(frames) {
        writer.write_image_data(frame.as_flattened())?;
    }
    Ok(writer.finish()?)
}
