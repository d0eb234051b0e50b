//! Sums, scans and dot products, whose order is fixed.

use dx_kernels::Compiled;
use dx_std::math::Real;

use super::setup::*;
use crate::harness::*;

cases![integers, floats_keep_their_order, zeros_keep_their_sign, dot_products, many_tiles];
cases![alone: past_four_billion];

fn sums<T: Tested>(queue: &Queue) -> Check
where
    Sum: Compiled<T>,
{
    let x = seeded(LONGEST, T::term);
    let (on_device, mut one) = (queue.upload(&x)?, queue.zeros(1)?);
    each_plan(queue, |primitives| {
        for range in ranges() {
            let (own, view) = (&x[range.clone()], on_device.view(range.clone())?);
            primitives.reduce_into(view, &mut one, Sum)?;
            let sums = [primitives.sum(view)?, queue.download(&one)?[0]];
            same_bits(&sums, [total(own, T::default(), T::plus); 2]);

            // The output's neighbours must stay as they are.
            let (mut out, mut want) = (queue.upload(&x)?, x.clone());
            want[range.clone()].copy_from_slice(&prefixes(own, T::default(), T::plus));
            primitives.exclusive_scan(view, out.view_mut(range.clone())?, Sum)?;
            same_bits(&queue.download(&out)?, want.clone());
            range.clone().for_each(|i| want[i] = want[i].plus(x[i]));
            primitives.inclusive_scan(view, out.view_mut(range)?, Sum)?;
            same_bits(&queue.download(&out)?, want);
        }
        Ok(())
    })
}

fn integers(queue: &Queue) -> Check {
    sums::<i32>(queue)?;
    sums::<u64>(queue)
}

fn floats_keep_their_order(queue: &Queue) -> Check {
    sums::<f32>(queue)?;
    sums::<f64>(queue)
}

fn zeros_keep_their_sign(queue: &Queue) -> Check {
    let zeros = queue.upload(&vec![-0.0f32; LONGEST])?;
    each_plan(queue, |primitives| {
        for len in LENGTHS {
            same_bits(&[primitives.sum(zeros.view(..len)?)?], [if len == 0 { 0.0 } else { -0.0 }]);
        }
        Ok(())
    })
}

fn dots<T: Tested + Real>(queue: &Queue) -> Check
where
    Sum: Compiled<T>,
{
    let (x, y) = (seeded(LONGEST, T::term), seeded(LONGEST + 1, T::term));
    let on_device = [queue.upload(&x)?, queue.upload(&y)?];
    each_plan(queue, |primitives| {
        for range in ranges() {
            let products: Vec<T> = range.clone().map(|i| x[i] * y[i]).collect();
            let got =
                primitives.dot(on_device[0].view(range.clone())?, on_device[1].view(range)?)?;
            same_bits(&[got], [total(&products, T::ZERO, T::plus)]);
        }
        Ok(())
    })
}

fn dot_products(queue: &Queue) -> Check {
    dots::<f32>(queue)?;
    dots::<f64>(queue)
}

/// Enough tiles for a second level of totals, and on a GPU for a third.
fn many_tiles(queue: &Queue) -> Check {
    let tiles = if queue.device().is_gpu() { 1100 } else { 70 };
    let x = seeded(tiles * 16_384 + 5, f32::term);
    let (want, sum) = (prefixes(&x, 0.0, f32::plus), total(&x, 0.0, f32::plus));
    let (x, mut out) = (queue.upload(&x)?, queue.zeros(x.len())?);
    each_plan(queue, |primitives| {
        // The second run meets what the first left in scratch memory.
        for _ in 0..2 {
            primitives.exclusive_scan(&x, &mut out, Sum)?;
            same_bits(&[primitives.sum(&x)?], [sum]);
        }
        same_bits(&queue.download(&out)?, want.iter().copied());
        Ok(())
    })
}

fn past_four_billion(queue: &Queue) -> Check {
    const LEN: usize = (1 << 32) + 100_003;
    let device = queue.device();
    if !device.is_gpu() || device.info().memory_bytes < Some(72 << 30) {
        return Err(Stop::Skipped("it needs a GPU with 72 GiB"));
    }
    let mut primitives = Primitives::new(queue);
    let (mut x, mut out) = (queue.zeros::<u32>(LEN)?, queue.zeros::<u32>(LEN)?);
    primitives.fill(&mut x, 3)?;
    queue.write(x.view_mut(LEN - 2..LEN - 1)?, &[10])?;
    assert_eq!(primitives.sum(&x)?, (3 * LEN + 7) as u32);
    assert_eq!(primitives.argmax(&x)?, Some((LEN - 2, 10)));
    primitives.inclusive_scan(&x, &mut out, Sum)?;
    for start in [0, (1 << 31) - 500, (1 << 32) - 500, LEN - 1000] {
        let want = (start..start + 1000).map(|i| 3 * (i + 1) + 7 * usize::from(i >= LEN - 2));
        same(&queue.download(out.view(start..start + 1000)?)?, want.map(|sum| sum as u32));
    }
    assert!(primitives.scratch_bytes() < LEN * 4 / 50);
    Ok(())
}
