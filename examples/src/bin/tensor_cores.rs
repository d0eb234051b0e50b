//! A matrix product and fused attention in `bf16`, checked against `f64`. Every device prints the
//! same checksums. The kernels are in `src/tensor_cores`.

use std::hash::Hasher;

use anyhow::{Result, ensure};
use dx_examples::tensor_cores::{HEAD, attention, product};
use dx_runtime::prelude::*;
use half::bf16;

fn main() -> Result<()> {
    let queue = Device::best()?.queue()?;
    let how = if queue.device().info().tensor_cores { "on tensor cores" } else { "emulated" };
    println!("{}, {how}", queue.device());
    run_product(&queue)?;
    run_attention(&queue)
}

fn run_product(queue: &Queue) -> Result<()> {
    let (m, n, k) = (140, 264, 72);
    let (a, b) = (random(m * k, 1), random(k * n, 2));
    let mut c = queue.zeros_nd([m, n])?;
    product(queue, &queue.upload_nd([m, k], &a)?, &queue.upload_nd([k, n], &b)?, &mut c)?;

    let element =
        |i: usize| (0..k).map(|x| a[i / n * k + x].to_f64() * b[x * n + i % n].to_f64()).sum();
    report("product", &queue.download(&c)?, (0..m * n).map(element))
}

fn run_attention(queue: &Queue) -> Result<()> {
    let shape @ [heads, tokens, _] = [2, 100, HEAD];
    let [q, k, v] = [3, 4, 5].map(|seed| random(heads * tokens * HEAD, seed));
    let inputs =
        [queue.upload_nd(shape, &q)?, queue.upload_nd(shape, &k)?, queue.upload_nd(shape, &v)?];
    let mut out = queue.zeros_nd(shape)?;
    attention(queue, inputs.each_ref(), &mut out)?;

    let mut expected = Vec::new();
    for (number, query) in q.chunks(HEAD).enumerate() {
        let own_head = number / tokens * tokens * HEAD..(number / tokens + 1) * tokens * HEAD;
        let weight = |key: &[bf16]| {
            let score: f64 = query.iter().zip(key).map(|(q, k)| q.to_f64() * k.to_f64()).sum();
            (score / (HEAD as f64).sqrt()).exp()
        };
        let weights = Vec::from_iter(k[own_head.clone()].chunks(HEAD).map(weight));
        let total: f64 = weights.iter().sum();
        for column in 0..HEAD {
            let values = v[own_head.clone()].chunks(HEAD).map(|value| value[column].to_f64());
            expected.push(values.zip(&weights).map(|(value, weight)| value * weight / total).sum());
        }
    }
    report("attention", &queue.download(&out)?, expected)
}

/// Numbers between -2 and 2.
fn random(len: usize, seed: u64) -> Vec<bf16> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| bf16::from_f32(4.0 * rng.f32() - 2.0)).collect()
}

fn report(name: &str, found: &[bf16], expected: impl IntoIterator<Item = f64>) -> Result<()> {
    let mut checksum = fnv::FnvHasher::default();
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        // A `bf16` has eight bits of precision.
        let is_close = (found.to_f64() - expected).abs() <= expected.abs().max(1.0) / 128.0;
        ensure!(is_close, "element {i} of the {name} is {found}, not {expected}");
        checksum.write(&found.to_le_bytes());
    }
    println!("{name} agrees with f64: checksum={:016x}", checksum.finish());
    Ok(())
}
