//! Select and histogram.

use core::ops::RangeBounds;

use dx_kernels::Sample;

use super::setup::*;
use crate::harness::*;

cases![select, integer_bins, float_bins, double_bins];

fn selects<T: Tested>(queue: &Queue, kept_of_8: u8) -> Check {
    let values = seeded(LONGEST, T::any);
    let flags = seeded(LONGEST, |rng| if rng.u8(..8) < kept_of_8 { 1 << rng.u8(..8) } else { 0 });
    let (all_values, all_flags) = (queue.upload(&values)?, queue.upload(&flags)?);
    let mut count = queue.zeros(1)?;
    each_plan(queue, |primitives| {
        for range in ranges() {
            let (input, keep) = (all_values.view(range.clone())?, all_flags.view(range.clone())?);
            let mut want: Vec<T> = range.filter(|&i| flags[i] != 0).map(|i| values[i]).collect();
            let mut out = queue.upload(&values)?;
            assert_eq!(primitives.select(input, keep, &mut out)?, want.len());
            primitives.select_into(input, keep, &mut out, &mut count)?;
            assert_eq!(queue.download(&count)?, [want.len()]);
            want.extend(&values[want.len()..]);
            same_bits(&queue.download(&out)?, want);
        }
        Ok(())
    })
}

fn select(queue: &Queue) -> Check {
    [0, 4, 8].into_iter().try_for_each(|kept| selects::<f32>(queue, kept))?;
    selects::<i64>(queue, 1)
}

fn counts<T: Sample>(
    queue: &Queue,
    samples: &[T],
    range: impl RangeBounds<T> + Clone,
    bins: usize,
    bin: impl Fn(T) -> Option<usize>,
) -> Check {
    let (on_device, mut counts) = (queue.upload(samples)?, queue.upload(&vec![7; bins])?);
    each_plan(queue, |primitives| {
        for own in [0..0, 1..samples.len()] {
            let mut want = vec![0; bins];
            samples[own.clone()].iter().filter_map(|&x| bin(x)).for_each(|bin| want[bin] += 1);
            primitives.histogram(on_device.view(own)?, range.clone(), &mut counts)?;
            same(&queue.download(&counts)?, want);
        }
        Ok(())
    })
}

fn integer_bins(queue: &Queue) -> Check {
    fn even<T: Into<i128>>(low: i128, end: i128, bins: usize) -> impl Fn(T) -> Option<usize> {
        move |x| {
            let x: i128 = x.into();
            (low..end).contains(&x).then(|| ((x - low) * bins as i128 / (end - low)) as usize)
        }
    }
    let bytes = seeded(400_001, |rng| rng.u8(..));
    counts(queue, &bytes, .., 256, even(0, 256, 256))?;
    counts(queue, &bytes, 10..=20, 30, even(10, 21, 30))?;
    counts(queue, &seeded(LONGEST, |rng| rng.u16(..)), 5.., 20_000, even(5, 1 << 16, 20_000))?;
    counts(queue, &seeded(LONGEST, u32::any), .., 1, even(0, 1 << 32, 1))?;
    counts(queue, &seeded(LONGEST, i32::any), ..i32::MAX, 999, even(-1 << 31, (1 << 31) - 1, 999))?;
    // Either side of each edge of bins whose width is no whole number.
    let (end, bins) = (4_000_000_007, 7001);
    let edges = (0..=bins).map(|bin| (bin * end / bins) as u32);
    let samples: Vec<_> = edges.flat_map(|edge| [edge.wrapping_sub(1), edge, edge + 1]).collect();
    counts(queue, &samples, 0..end as u32, bins as usize, even(0, end, bins as usize))
}

/// The bin of a sample in a range from -1.5 to 2.5.
fn even_bin(x: f64, bins: usize) -> usize {
    (((x + 1.5) * bins as f64 / 4.0) as usize).min(bins - 1)
}

fn float_samples() -> Vec<f64> {
    let mut samples = seeded(LONGEST, |rng| rng.f64() * 6.0 - 3.0);
    samples.extend([-1.5, 2.5, 2.5f64.next_down(), f64::NAN, f64::INFINITY, -1e300]);
    samples
}

fn double_bins(queue: &Queue) -> Check {
    let whole = Vec::from_iter((0..=490).map(f64::from));
    counts(queue, &whole, 0.0..490.0, 10, |x| (x < 490.0).then_some(x as usize / 49))?;
    let bin = |x| (-1.5..2.5).contains(&x).then(|| even_bin(x, 100));
    counts(queue, &float_samples(), -1.5..2.5, 100, bin)
}

/// A device with no `f64` must find the same bins.
fn float_bins(queue: &Queue) -> Check {
    let mut samples = Vec::from_iter(float_samples().into_iter().map(|x| x as f32));
    let edges = (0..=7).map(|bin| (f64::from(bin) * 4.0 / 7.0 - 1.5) as f32);
    samples.extend(edges.flat_map(|edge| [edge.next_down(), edge, edge.next_up()]));
    counts(queue, &samples, -1.5..=2.5, 7, |x| {
        (-1.5..=2.5).contains(&x).then(|| even_bin(x.into(), 7))
    })?;
    let around_zero = [9.0, -0.0, 0.0, -f32::from_bits(1), f32::from_bits(1), 1.0, -f32::NAN];
    counts(queue, &around_zero, 0.0..1.0, 2, |x| (0.0..1.0).contains(&x).then_some(0))
}
