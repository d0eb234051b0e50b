//! Check mode finds nothing in dx-kernels, under the launch plan of any kind of device.

use dx_kernels::__private::Plan;
use dx_kernels::{Gemm, Primitives, Sum};
use dx_runtime::Result;
use dx_runtime::prelude::*;

use crate::queue;

/// The CPU backend's own plan, and small plans that choose the algorithms for any GPU and for
/// NVIDIA's.
pub fn plans(queue: &Queue) -> [Plan; 3] {
    let own = Plan::of(queue.device());
    let any_gpu = Plan { gpu: true, chunk: 32, sort_chunk: 1000, runs: 5, ..own };
    let nvidia = Plan { cooperative: true, sort_portion: 20_000, ..any_gpu };
    [own, any_gpu, nvidia]
}

fn each_plan(check: impl Fn(&Queue, &mut Primitives) -> Result<()>) -> Result<()> {
    let queue = queue();
    let mut plans = plans(&queue).into_iter();
    plans.try_for_each(|plan| check(&queue, &mut Primitives::__with_plan(&queue, plan)))
}

fn numbers(len: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..len).map(|_| rng.u32(..)).collect()
}

#[test]
fn reductions_and_scans() -> Result<()> {
    // Enough tiles for the second level of the scan's tile status.
    let x: Vec<u64> = numbers(300_001).into_iter().map(u64::from).collect();
    let running = x.iter().scan(0, |sum, x| Some(std::mem::replace(sum, *sum + x)));
    let running: Vec<_> = running.collect();
    each_plan(|queue, primitives| {
        let (input, mut out) = (queue.upload(&x)?, queue.zeros(x.len())?);
        assert_eq!(primitives.sum(&input)?, x.iter().sum::<u64>());
        assert_eq!(primitives.max(&input)?, x.iter().copied().max());
        primitives.exclusive_scan(&input, &mut out, Sum)?;
        assert!(queue.download(&out)? == running);
        Ok(())
    })
}

#[test]
fn elementwise_and_dot() -> Result<()> {
    each_plan(|queue, primitives| {
        let (mut x, mut y) = (queue.zeros::<f64>(20_001)?, queue.zeros::<f64>(20_001)?);
        primitives.iota(&mut x)?;
        primitives.fill(&mut y, 1.0)?;
        primitives.axpy(2.0, &x, &mut y)?;
        let want: f64 = (0..20_001).map(f64::from).map(|i| i * (2.0 * i + 1.0)).sum();
        assert_eq!(primitives.dot(&x, &y)?, want);
        Ok(())
    })
}

#[test]
fn select_and_histograms() -> Result<()> {
    let x = numbers(50_001);
    let flags: Vec<_> = x.iter().map(|x| (x % 3) as u8).collect();
    let kept: Vec<_> = x.iter().copied().filter(|x| x % 3 != 0).collect();
    let residues = [0, 1, 2].map(|r| x.iter().filter(|&x| x % 3 == r).count() as u64);
    let quarters = [0, 1, 2, 3].map(|q| x.iter().filter(|&x| x >> 30 == q).count() as u64);
    each_plan(|queue, primitives| {
        let (x, flags, mut out) = (queue.upload(&x)?, queue.upload(&flags)?, queue.zeros(x.len())?);
        let count = primitives.select(&x, &flags, &mut out)?;
        assert!(queue.download(&out)?[..count] == kept);
        let (mut three, mut four) = (queue.zeros(3)?, queue.zeros(4)?);
        primitives.histogram(&flags, 0..3, &mut three)?;
        primitives.histogram(&x, 0..=u32::MAX, &mut four)?;
        assert_eq!(queue.download(&three)?, residues);
        assert_eq!(queue.download(&four)?, quarters);
        Ok(())
    })
}

#[test]
fn sorts() -> Result<()> {
    let x = numbers(30_001);
    let mut order: Vec<u64> = (0..x.len() as u64).collect();
    order.sort_by_key(|&i| x[i as usize]);
    let sorted: Vec<_> = order.iter().map(|&i| x[i as usize]).collect();
    each_plan(|queue, primitives| {
        let (mut alone, mut keys) = (queue.upload(&x)?, queue.upload(&x)?);
        let mut values = queue.zeros::<u64>(x.len())?;
        primitives.iota(&mut values)?;
        primitives.sort(&mut alone)?;
        primitives.sort_pairs(&mut keys, &mut values)?;
        assert!(queue.download(&alone)? == sorted && queue.download(&values)? == order);
        Ok(())
    })
}

#[test]
fn segments_and_scatter_add() -> Result<()> {
    let indices = Vec::from_iter(numbers(3001).into_iter().map(|x| x % 9 / 4));
    let counts = [0, 1, 2].map(|index| indices.iter().filter(|&&i| i == index).count() as f32);
    each_plan(|queue, primitives| {
        let (ones, mut out) = (queue.filled(3001, 1.0f32)?, queue.zeros(3001)?);
        primitives.scatter_add(&ones, &queue.upload(&indices)?, out.view_mut(..3)?)?;
        assert_eq!(queue.download(out.view(..3)?)?, counts);
        let offsets = queue.upload(&[0u32, 5, 5, 3001])?;
        primitives.segmented_exclusive_scan(&ones, &offsets, &mut out, Sum)?;
        assert!(queue.download(&out)?.into_iter().eq((0..5).chain(0..2996).map(|i| i as f32)));
        Ok(())
    })
}

#[test]
fn matrices() -> Result<()> {
    each_plan(|queue, primitives| {
        for (m, n, k) in [(132, 136, 24), (131, 70, 19)] {
            let small = |len| numbers(len).iter().map(|x| (x % 8) as f32).collect::<Vec<_>>();
            let (a, b) = (small(m * k), small(k * n));
            let (mut c, mut transposed) = (queue.zeros(m * n)?, queue.zeros(m * n)?);
            let gemm = Gemm::new(m, n, k).beta(1.0);
            primitives.gemm(gemm, &queue.upload(&a)?, &queue.upload(&b)?, &mut c)?;
            primitives.transpose(&c, n, &mut transposed)?;
            let want = |at| (0..k).map(|s| a[at % m * k + s] * b[s * n + at / m]).sum::<f32>();
            assert!(queue.download(&transposed)?.into_iter().eq((0..m * n).map(want)));
        }
        Ok(())
    })
}
