//! Sorts and extremes, which share an order.

use dx_kernels::Compiled;

use super::setup::*;
use crate::harness::*;

cases![narrow_keys, wide_keys, pairs_are_stable, one_digit, extremes, nothing_but_nans];
cases![ranges_of_bits, ranges_of_signed_bits, min_and_max_of_integers, min_and_max_of_floats];

fn keys<K: Tested>(queue: &Queue, ranges: &[core::ops::Range<usize>]) -> Check {
    let keys = seeded(LONGEST, K::any);
    each_plan(queue, |primitives| {
        for range in ranges {
            let (mut on_device, mut want) = (queue.upload(&keys)?, keys.clone());
            primitives.sort(on_device.view_mut(range.clone())?)?;
            want[range.clone()].sort_by(K::order);
            same_bits(&queue.download(&on_device)?, want);
        }
        Ok(())
    })
}

fn narrow_keys(queue: &Queue) -> Check {
    keys::<u32>(queue, &ranges().collect::<Vec<_>>())?;
    keys::<i32>(queue, &[0..7, 1..10_000])?;
    keys::<f32>(queue, &[0..7, 1..10_000])
}

fn wide_keys(queue: &Queue) -> Check {
    keys::<u64>(queue, &[0..0, 0..1, 0..4608, 3..LONGEST])?;
    keys::<i64>(queue, &[0..7, 1..5000])?;
    keys::<f64>(queue, &[0..7, 1..5000])
}

fn pairs<K: Tested, V: Tested>(queue: &Queue, len: usize) -> Check {
    let (keys, values) = (seeded(len, K::any), seeded(len + 1, V::term));
    let mut want: Vec<_> = keys.iter().copied().zip(values.iter().copied()).collect();
    want.sort_by(|a, b| a.0.order(&b.0));
    each_plan(queue, |primitives| {
        let (mut keys, mut values) = (queue.upload(&keys)?, queue.upload(&values[..len])?);
        primitives.sort_pairs(&mut keys, &mut values)?;
        same_bits(&queue.download(&keys)?, want.iter().map(|pair| pair.0));
        same_bits(&queue.download(&values)?, want.iter().map(|pair| pair.1));
        Ok(())
    })
}

fn pairs_are_stable(queue: &Queue) -> Check {
    [0, 1, LONGEST].into_iter().try_for_each(|len| pairs::<f32, u32>(queue, len))?;
    pairs::<u32, f64>(queue, 7001)?;
    pairs::<i64, f32>(queue, 7001)?;
    pairs::<f64, u64>(queue, 7001)
}

/// Every lane has the same digit, and it is the one that a ragged tile is padded with.
fn one_digit(queue: &Queue) -> Check {
    each_plan(queue, |primitives| {
        let (mut keys, mut values) = (queue.upload(&vec![u32::MAX; 9001])?, queue.zeros(9001)?);
        primitives.iota(&mut values)?;
        primitives.sort_pairs(&mut keys, &mut values)?;
        same(&queue.download(&values)?, 0..9001u32);
        Ok(())
    })
}

fn extremes_of<T: Tested>(queue: &Queue, make: fn(&mut fastrand::Rng) -> T) -> Check {
    let x = seeded(LONGEST, make);
    let on_device = queue.upload(&x)?;
    let bits = |found: Option<(usize, T)>| found.map(|(i, value)| (i, value.bits()));
    each_plan(queue, |primitives| {
        for range in ranges() {
            let (view, all) = (on_device.view(range.clone())?, x[range].iter().copied());
            let numbers = all.enumerate().filter(|(_, x)| x.partial_cmp(x).is_some());
            let least = numbers.clone().min_by(|a, b| a.1.order(&b.1));
            let most = numbers.min_by(|a, b| b.1.order(&a.1));
            assert_eq!(bits(primitives.argmin(view)?), bits(least));
            assert_eq!(bits(primitives.argmax(view)?), bits(most));
            let values = [primitives.min(view)?, primitives.max(view)?];
            same_bits(
                &values.map(Option::unwrap_or_default),
                [least, most].map(|x| x.unwrap_or_default().1),
            );
        }
        Ok(())
    })
}

fn extremes(queue: &Queue) -> Check {
    extremes_of(queue, u32::term)?;
    extremes_of(queue, i64::any)?;
    extremes_of(queue, f32::any)?;
    extremes_of(queue, f64::term)
}

fn nothing_but_nans(queue: &Queue) -> Check {
    let (nans, zeros) = (queue.upload(&[f32::NAN, -f32::NAN])?, queue.upload(&[0u32; 3])?);
    each_plan(queue, |primitives| {
        assert_eq!((primitives.min(&nans)?, primitives.max(&nans)?), (None, None));
        assert_eq!(primitives.argmax(&zeros)?, Some((0, 0)));
        Ok(())
    })
}

/// `key` gives the unsigned integer that sorts as a key does.
fn by_bits<K: Tested>(
    queue: &Queue,
    len: usize,
    ranges: &[core::ops::Range<u32>],
    key: fn(K) -> u64,
) -> Check {
    let (keys, indices) = (seeded(len, K::any), Vec::from_iter(0..len as u32));
    each_plan(queue, |primitives| {
        for bits in ranges {
            let mut order = indices.clone();
            let field = |key: u64| (u128::from(key) % (1 << bits.end)) >> bits.start;
            order.sort_by_key(|&i| field(key(keys[i as usize])));
            let want = || order.iter().map(|&i| keys[i as usize]);

            let (mut sorted, mut values) = (queue.upload(&keys)?, queue.upload(&indices)?);
            primitives.sort_pairs_by_bits(&mut sorted, &mut values, bits.clone())?;
            same(&queue.download(&values)?, order.iter().copied());
            same_bits(&queue.download(&sorted)?, want());
            queue.write(&mut sorted, &keys)?;
            primitives.sort_by_bits(&mut sorted, bits.clone())?;
            same_bits(&queue.download(&sorted)?, want());
        }
        Ok(())
    })
}

fn ranges_of_bits(queue: &Queue) -> Check {
    by_bits::<u32>(queue, 9001, &[0..0, 32..32, 0..1, 5..8, 3..11, 7..27, 31..32], u64::from)?;
    by_bits::<u32>(queue, LONGEST, &[2..5, 20..32], u64::from)?;
    by_bits::<u64>(queue, 5000, &[27..38, 60..64, 1..64], |key| key)
}

fn ranges_of_signed_bits(queue: &Queue) -> Check {
    by_bits::<i32>(queue, 5000, &[28..32, 0..9], |key| (key as u32 ^ 1 << 31).into())?;
    by_bits::<f32>(queue, 5000, &[23..32, 2..5], |key| {
        (key.to_bits() ^ if key.is_sign_negative() { u32::MAX } else { 1 << 31 }).into()
    })
}

/// `wins` is how a number compares with the result so far if it replaces that.
fn running_extreme<T: Tested, O: Compiled<T> + Copy>(
    queue: &Queue,
    x: &[T],
    (operator, identity, wins): (O, T, core::cmp::Ordering),
) -> Check {
    let keep = |kept: T, x: T| {
        if x.partial_cmp(&x).is_some() && x.order(&kept) == wins { x } else { kept }
    };
    let on_host = x.iter().fold(O::IDENTITY, |kept, &x| O::combine(kept, x));
    same_bits(&[on_host], [x.iter().copied().fold(identity, keep)]);
    let on_device = queue.upload(x)?;
    each_plan(queue, |primitives| {
        for range in [0..0, 0..1, 1..38, 0..x.len(), 3..x.len()] {
            let (view, mut out) = (on_device.view(range.clone())?, queue.zeros(range.len())?);
            let mut want = vec![identity];
            x[range].iter().for_each(|&x| want.push(keep(want[want.len() - 1], x)));
            same_bits(&[primitives.reduce(view, operator)?], [want[view.len()]]);
            primitives.exclusive_scan(view, &mut out, operator)?;
            same_bits(&queue.download(&out)?, want[..view.len()].to_vec());
            primitives.inclusive_scan(view, &mut out, operator)?;
            same_bits(&queue.download(&out)?, want[1..].to_vec());
        }
        Ok(())
    })
}

fn min_and_max<T: Tested>(queue: &Queue, x: &[T], lowest: T, highest: T) -> Check
where
    Min: Compiled<T>,
    Max: Compiled<T>,
{
    running_extreme(queue, x, (Min, highest, core::cmp::Ordering::Less))?;
    running_extreme(queue, x, (Max, lowest, core::cmp::Ordering::Greater))
}

fn min_and_max_of_integers(queue: &Queue) -> Check {
    min_and_max(queue, &seeded(40_001, u32::term), 0, u32::MAX)?;
    min_and_max(queue, &seeded(99, i32::any), i32::MIN, i32::MAX)?;
    min_and_max(queue, &seeded(20_001, i64::term), i64::MIN, i64::MAX)
}

fn min_and_max_of_floats(queue: &Queue) -> Check {
    let mut x = seeded(40_001, f32::term);
    x.iter_mut().step_by(7).for_each(|x| *x = f32::NAN.copysign(*x));
    x[1..4].copy_from_slice(&[-0.0, 0.0, -0.0]);
    min_and_max(queue, &x, f32::NEG_INFINITY, f32::INFINITY)?;
    min_and_max(queue, &[f32::NAN; 99], f32::NEG_INFINITY, f32::INFINITY)?;
    min_and_max(queue, &seeded(99, f64::any), f64::NEG_INFINITY, f64::INFINITY)
}
