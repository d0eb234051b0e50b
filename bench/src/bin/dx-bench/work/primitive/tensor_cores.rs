//! Products of 16-bit floats beside cuBLAS, and fused attention beside FlashAttention-2.

use std::fmt::Debug;
use std::process::Command;

use anyhow::{Context, ensure};
use dx_bench::products::{self, Matrix};
use dx_examples::tensor_cores::{self, HEAD};
use dx_kernels::Primitives;
use dx_runtime::Pod;
use half::{bf16, f16};

use super::PrimitivePeer;
use crate::work::prelude::*;

const CUDA_ONLY: Groups = Groups { cuda: Some(Group::Primitive), ..Groups::NONE };
/// A row that is also timed through OpenCL on the same GPU.
const ON_GPU: Groups = Groups { opencl_gpu: Some(Group::Other), borrows_peer: true, ..CUDA_ONLY };

pub fn run(suite: &mut Suite) {
    let [small, large] = suite.scale.pick([[4096, 8192], [0; 2], [136, 264]]);
    for (n, suffix, groups) in [(small, "", ON_GPU), (large, " 8192", CUDA_ONLY)] {
        let factors =
            [1, 2].map(|seed| data::random(n * n, seed, |rng| bf16::from_f32(data::signed(rng))));
        suite.row(&format!("gemm bf16{suffix}"), groups, |on| {
            let mut dx = Primitives::new(&on.queue);
            product(on, "gemm_bf16", n, &factors, |a, b, c| products::of_bf16(&mut dx, a, b, c))
        });
        if n == small {
            suite.row("tile product", groups, |on| {
                product(on, "gemm_bf16", n, &factors, |a, b, c| {
                    tensor_cores::product(&on.queue, a, b, c)
                })
            });
        }
        let factors =
            [3, 4].map(|seed| data::random(n * n, seed, |rng| f16::from_f32(data::signed(rng))));
        suite.row(&format!("gemm f16{suffix}"), groups, |on| {
            let mut dx = Primitives::new(&on.queue);
            product(on, "gemm_f16", n, &factors, |a, b, c| products::of_f16(&mut dx, a, b, c))
        });
    }

    let shape @ [heads, tokens, _] = suite.scale.pick([[32, 4096, HEAD], [0; 3], [2, 200, HEAD]]);
    let inputs = [5, 6, 7].map(|seed| {
        data::random(heads * tokens * HEAD, seed, |rng| bf16::from_f32(data::signed(rng)))
    });
    suite.row("fused attention", CUDA_ONLY, |on| {
        attention(on, shape, [&inputs[0], &inputs[1], &inputs[2]])
    });
}

fn product<T: Pod + Debug + Into<f64> + PartialEq + Sync>(
    on: &Target,
    name: &str,
    n: usize,
    [left, right]: &[data::Lazy<'_, T>; 2],
    mut multiply: impl FnMut(&Matrix<T>, &Matrix<T>, &mut Matrix<T>) -> dx_runtime::Result<()>,
) -> Result<Times> {
    let (a, b) = (on.queue.upload_nd([n, n], left)?, on.queue.upload_nd([n, n], right)?);
    let (mut c, peer) =
        (on.queue.zeros_nd([n, n])?, PrimitivePeer::new(on, Peer::Cublas, name, n)?);
    peer.race(|step| match step {
        Step::Poison => Ok(on.queue.fill(&mut c, check::poison())?),
        Step::Restore => Ok(()),
        Step::Run(Side::Dx) => Ok(multiply(&a, &b, &mut c)?),
        Step::Run(Side::Peer) => {
            let [a, b, c] = [&a, &b, &c].map(|matrix| on.address(matrix.flat()));
            // SAFETY: all three matrices have the peer's side.
            unsafe { peer.run(&[a?, b?, c?], || unreachable!("the row runs only on GPUs")) }
        }
        // The result is rounded to 8 bits, and may be several times a typical one.
        Step::Check(_) => check::product(n, left, right, &on.queue.download(&c)?, 1.0 / 128.0),
    })
}

fn attention(on: &Target, shape: [usize; 3], [q, k, v]: [&[bf16]; 3]) -> Result<Times> {
    let upload = |values| on.queue.upload_nd(shape, values);
    let (inputs, mut out) = ([upload(q)?, upload(k)?, upload(v)?], on.queue.zeros_nd(shape)?);
    let head_len = shape[1] * HEAD;
    let is_right = |i: usize, &found: &bf16| {
        let (query, head) = (&q[i / HEAD * HEAD..][..HEAD], i / head_len * head_len);
        let (mut total, mut mix) = (0.0, 0.0);
        for token in (head..head + head_len).step_by(HEAD) {
            let score: f64 =
                query.iter().zip(&k[token..]).map(|(q, k)| q.to_f64() * k.to_f64()).sum();
            let weight = (score / (HEAD as f64).sqrt()).exp();
            total += weight;
            mix += weight * v[token + i % HEAD].to_f64();
        }
        close(found, mix / total, 0.02 / (shape[1] as f64).sqrt())
    };
    let times = on.race(&[Side::Dx], |step| match step {
        Step::Poison => Ok(on.queue.fill(&mut out, check::poison())?),
        Step::Restore => Ok(()),
        Step::Run(_) => Ok(tensor_cores::attention(&on.queue, inputs.each_ref(), &mut out)?),
        Step::Check(_) => check::sample(&on.queue.download(&out)?, is_right),
    })?;
    Ok(Times {
        peer_ms: Some(time_flash_attention(on, shape)?),
        ..times.against(Peer::FlashAttention)
    })
}

fn time_flash_attention(on: &Target, shape: [usize; 3]) -> Result<f64> {
    let output = Command::new("python3")
        .args(["-c", include_str!("../../../../../peers/attention.py")])
        .arg(on.queue.device().index().to_string())
        .args(shape.map(|len| len.to_string()))
        .output()
        .context("the peer needs python3 with PyTorch")?;
    ensure!(
        output.status.success(),
        "the peer needs PyTorch for CUDA: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(str::from_utf8(&output.stdout)?.trim().parse()?)
}
