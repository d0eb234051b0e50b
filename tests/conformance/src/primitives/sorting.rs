//! Sorts and extremes, which share an order.

use super::setup::*;
use crate::harness::*;

cases![narrow_keys, wide_keys, pairs_are_stable, one_digit, extremes, nothing_but_nans];

fn keys<K: Tested>(queue: &Queue, ranges: &[core::ops::Range<usize>]) -> Check {
    let keys = made(LONGEST, K::any);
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
    let (keys, values) = (made(len, K::any), made(len + 1, V::term));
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
    let x = made(LONGEST, make);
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
