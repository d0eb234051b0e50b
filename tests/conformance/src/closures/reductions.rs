//! `sum`, `reduce` and the scans, whose order is fixed.

use super::prelude::*;

/// A generic closure in a library. Its instances come from its callers.
pub fn squares<T: Number + Real>(on: On<'_>, x: View<'_, T>, shift: T) -> Result<T> {
    on.iter(x).map(dx_fn!(move |x| x * x + shift)).sum()
}

pub fn squares_of_both(on: On<'_>, x: View<'_, f32>, y: View<'_, f64>) -> Result<(f32, f64)> {
    Ok((squares(on, x, 0.5)?, squares(on, y, 0.25)?))
}

pub fn sum_below(on: On<'_>, x: View<'_, f32>, limit: f32) -> Result<f32> {
    on.iter(x).filter(dx_fn!(move |&x| x < limit)).sum()
}

pub fn narrow_products(on: On<'_>, x: View<'_, u8>, y: View<'_, i16>) -> Result<i32> {
    on.iter((x, y)).map(dx_fn!(|(x, y)| i32::from(x) * i32::from(y) * 200)).sum()
}

/// Composes the maps `x -> a * x + b`, which do not commute.
fn then((a, b): (u64, u16), (c, d): (u64, u16)) -> (u64, u16) {
    (c.wrapping_mul(a), (c as u16).wrapping_mul(b).wrapping_add(d))
}

pub fn compose_odd(on: On<'_>, x: View<'_, u64>) -> Result<Option<(u64, u16)>> {
    let lines = on.iter(x).filter(dx_fn!(|x| x % 2 == 1)).map(dx_fn!(|x| (x, (x >> 20) as u16)));
    lines.reduce(dx_fn!(|f, g| then(f, g)))
}

pub fn reduce_floats(on: On<'_>, x: View<'_, f32>) -> Result<Option<f32>> {
    on.iter(x).reduce(dx_fn!(|a, b| a + b))
}

/// The items are too large for a tile.
pub fn last_of_large(on: On<'_>, len: usize) -> Result<Option<[usize; 20]>> {
    on.iter(0..len).map(dx_fn!(|i| [i; 20])).reduce(dx_fn!(|_, later| later))
}

pub fn running(on: On<'_>, x: View<'_, f32>, by: f32) -> Result<[Buffer<f32>; 2]> {
    let (scale, add) = (dx_fn!(move |x: f32| x * by), dx_fn!(|a: f32, b: f32| a + b));
    Ok([on.iter(x).map(scale).exclusive_scan(0.0, add)?, on.iter(x).map(scale).scan(0.0, add)?])
}

pub fn powers(on: On<'_>, len: u64, modulus: u64) -> Result<Buffer<u64>> {
    on.iter(0..len).map(dx_fn!(|_| 3)).scan(1, dx_fn!(move |a, b| a * b % modulus))
}

#[dx_host]
mod check {
    use super::super::setup::*;
    use super::*;

    cases![
        floats_keep_their_order,
        a_filter_leaves_gaps,
        narrow_integers_wrap,
        reduce_keeps_the_order,
        scans_keep_their_order,
    ];

    fn floats_keep_their_order(queue: &Queue) -> Check {
        let (x, y) = (seeded(LONGEST, f32::term), seeded(LONGEST, f64::term));
        let (singles, doubles) = (queue.upload(&x)?, queue.upload(&y)?);
        on_each_plan(queue, |on| {
            for range in edges() {
                let (single, double) = squares_of_both(
                    on,
                    singles.view(range.clone())?,
                    doubles.view(range.clone())?,
                )?;
                let terms: Vec<_> = x[range.clone()].iter().map(|x| x * x + 0.5).collect();
                same_bits(&[single], [total(&terms, 0.0, f32::plus)]);
                let terms: Vec<_> = y[range].iter().map(|y| y * y + 0.25).collect();
                same_bits(&[double], [total(&terms, 0.0, f64::plus)]);
            }
            Ok(())
        })
    }

    fn a_filter_leaves_gaps(queue: &Queue) -> Check {
        let x = seeded(LONGEST, f32::term);
        let on_device = queue.upload(&x)?;
        on_each_plan(queue, |on| {
            for range in edges() {
                let terms = x[range.clone()].iter().map(|&x| if x < 9.0 { x } else { 0.0 });
                let want = total(&Vec::from_iter(terms), 0.0, f32::plus);
                same_bits(&[sum_below(on, on_device.view(range)?, 9.0)?], [want]);
            }
            same_bits(&[sum_below(on, on_device.view(..)?, f32::MIN)?], [0.0]);
            Ok(())
        })
    }

    fn narrow_integers_wrap(queue: &Queue) -> Check {
        let (x, y) = (seeded(LONGEST, |rng| rng.u8(..)), seeded(LONGEST + 1, |rng| rng.i16(..)));
        let (bytes, shorts) = (queue.upload(&x)?, queue.upload(&y)?);
        on_each_plan(queue, |on| {
            for range in edges() {
                let terms = range.clone().map(|i| i32::from(x[i]) * i32::from(y[i]) * 200);
                let got = narrow_products(on, bytes.view(range.clone())?, shorts.view(range)?)?;
                assert_eq!(got, terms.fold(0, i32::plus));
            }
            Ok(())
        })
    }

    fn reduce_keeps_the_order(queue: &Queue) -> Check {
        let (x, y) = (seeded(LONGEST, u64::term), seeded(LONGEST, f32::term));
        let (integers, floats) = (queue.upload(&x)?, queue.upload(&y)?);
        on_each_plan(queue, |on| {
            for range in edges() {
                let odd = x[range.clone()].iter().filter(|&x| x % 2 == 1);
                let want = odd.map(|&x| (x, (x >> 20) as u16)).reduce(then);
                assert_eq!(compose_odd(on, integers.view(range.clone())?)?, want);

                let want = rounds(&y[range.clone()], f32::plus).concat().pop();
                same_bits(reduce_floats(on, floats.view(range)?)?.as_slice(), want);
            }
            assert_eq!(compose_odd(on, queue.upload(&[2; 5000])?.view(..)?)?, None);
            assert_eq!(last_of_large(on, 5000)?, Some([4999; 20]));
            Ok(())
        })
    }

    fn scans_keep_their_order(queue: &Queue) -> Check {
        let x = seeded(LONGEST, f32::term);
        let on_device = queue.upload(&x)?;
        on_each_plan(queue, |on| {
            for range in edges() {
                let terms: Vec<_> = x[range.clone()].iter().map(|x| x * 0.3).collect();
                let want = prefixes(&terms, 0.0, f32::plus);
                let [exclusive, inclusive] = running(on, on_device.view(range)?, 0.3)?;
                same_bits(&queue.download(&inclusive)?, want.iter().zip(terms).map(|(a, b)| a + b));
                same_bits(&queue.download(&exclusive)?, want);
            }
            let want = core::iter::successors(Some(3), |power| Some(power * 3 % 65_521));
            same(&queue.download(&powers(on, 9000, 65_521)?)?, want.take(9000));
            Ok(())
        })
    }
}
