//! Kernels that call nalgebra, num-complex and rand_distr, beside host code that uses clap, serde,
//! ndarray and image. Every crate has its default features, but for image's formats.

use clap::Parser;
use dx_kernels::prelude::*;
use dx_runtime::prelude::*;
use dx_std::prelude::*;
use nalgebra::{Matrix3, Vector3};
use ndarray::Array2;
use num_complex::Complex;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand_distr::{Distribution, StandardNormal};

#[derive(Parser)]
struct Options {
    #[arg(long)]
    side: usize,
}

#[derive(serde::Serialize)]
struct Summary {
    exact: bool,
    close: bool,
    pixels: usize,
}

fn solve(x: f32) -> [f32; 3] {
    let matrix = Matrix3::new(4.0 + x, 1.0, 0.5, 1.0, 3.0, x, 0.5, -x, 5.0);
    let inverse = matrix.try_inverse().unwrap_or_else(Matrix3::identity);
    (inverse * Vector3::new(1.0, x, 2.0)).normalize().into()
}

#[dx_global]
fn solve_all(x: &[f32], out: Split<[f32; 3]>) {
    for (i, out) in out {
        *out = solve(x[i]);
    }
}

/// `Complex::exp` and the normal distribution call std's `exp`, `sin` and `ln`.
fn noisy_wave(i: usize) -> f64 {
    let noise: f64 = StandardNormal.sample(&mut SmallRng::seed_from_u64(i as u64));
    (Complex::new(-0.001, 0.1) * i as f64).exp().re + 0.1 * noise
}

#[dx_global(platform_math)]
fn waves(out: Split<f64>) {
    for (i, out) in out {
        *out = noisy_wave(i);
    }
}

fn main() -> anyhow::Result<()> {
    let Options { side } = Options::parse();
    let (queue, len) = (Device::best()?.queue()?, side * side);
    let x = Array2::from_shape_fn((side, side), |(row, column)| (row * 3 + column) as f32 / 7.0);
    let on_device = queue.upload(x.as_slice().expect("it is contiguous"))?;

    let (mut solved, mut wave) = (queue.zeros::<[f32; 3]>(len)?, queue.zeros::<f64>(len)?);
    queue.launch(Launch::cover(len), solve_all, (&on_device, &mut solved))?;
    queue.launch(Launch::cover(len), waves, (&mut wave,))?;
    let large = queue.iter(&on_device).filter(dx_fn!(|x| Complex::new(*x, 1.0).norm_sqr() > 9.0));

    let wave = queue.download(&wave)?;
    let grey = Vec::from_iter(wave.iter().map(|value| (127.0 + 100.0 * value) as u8));
    image::save_buffer("wave.png", &grey, side as u32, side as u32, image::ColorType::L8)?;
    let summary = Summary {
        exact: queue.download(&solved)?.into_iter().eq(x.iter().map(|&x| solve(x)))
            && large.count()? == x.iter().filter(|&&x| x * x + 1.0 > 9.0).count(),
        close: wave.iter().enumerate().all(|(i, value)| (value - noisy_wave(i)).abs() < 1e-12),
        pixels: image::open("wave.png")?.into_luma8().len(),
    };
    println!("{}", serde_json::to_string(&summary)?);
    Ok(())
}
