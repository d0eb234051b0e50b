//! What a chain can start from, and `for_each`.

use super::prelude::*;

pub fn add_roots(on: On<'_>, a: f32, x: View<'_, f32>, y: ViewMut<'_, f32>) -> Result<()> {
    on.iter((x, y)).for_each(dx_fn!(move |(x, y)| *y += a * x.sqrt()))
}

pub fn mix(on: On<'_>, x: &Buffer<u8>, y: &mut Buffer<i64>, z: &mut Buffer<bool>) -> Result<()> {
    let (first, last) = (-5, x.len() as i32 - 6);
    let chain = on.iter((x, (first..=last, y), z)).enumerate();
    chain.filter(dx_fn!(|(i, _)| i % 3 != 0)).for_each(dx_fn!(|(i, (x, (n, y), z))| {
        *y += i as i64 * i64::from(x) + i64::from(n);
        *z = x > 100;
    }))
}

/// Counts the elements that it makes even.
pub fn bump(on: On<'_>, x: ViewMut<'_, u32>) -> Result<usize> {
    let bumped = on.iter(x).map(dx_fn!(|x| {
        *x += 1;
        *x
    }));
    bumped.filter(dx_fn!(|x| x % 2 == 0)).count()
}

pub fn bytes(on: On<'_>, range: core::ops::RangeInclusive<i8>) -> Result<Buffer<i8>> {
    on.iter(range).collect()
}

pub fn count_all(on: On<'_>, range: core::ops::Range<u64>) -> Result<usize> {
    on.iter(range).count()
}

#[dx_host]
mod check {
    use super::super::setup::*;
    use super::*;

    cases![zipped_views, tuples_and_ranges, each_item_comes_up_once, ends_of_ranges, bad_inputs];

    fn zipped_views(queue: &Queue) -> Check {
        let x = seeded(LONGEST, |rng| rng.f32() * 100.0);
        let on_device = queue.upload(&x)?;
        on_each_plan(queue, |on| {
            for range in edges() {
                let (mut y, mut want) = (queue.upload(&x)?, x.clone());
                add_roots(on, 0.3, on_device.view(range.clone())?, y.view_mut(range.clone())?)?;
                range.for_each(|i| want[i] += 0.3 * x[i].sqrt());
                same_bits(&queue.download(&y)?, want);
            }
            Ok(())
        })
    }

    fn tuples_and_ranges(queue: &Queue) -> Check {
        let x = seeded(1500, |rng| rng.u8(..));
        on_each_plan(queue, |on| {
            let (mut y, mut z) = (queue.upload(&[7; 1500])?, queue.upload(&[false; 1500])?);
            mix(on, &queue.upload(&x)?, &mut y, &mut z)?;
            let term = |i: usize| i as i64 * i64::from(x[i]) + i as i64 - 5;
            same(&queue.download(&y)?, (0..1500).map(|i| 7 + if i % 3 == 0 { 0 } else { term(i) }));
            same(&queue.download(&z)?, (0..1500).map(|i| i % 3 != 0 && x[i] > 100));
            Ok(())
        })
    }

    fn each_item_comes_up_once(queue: &Queue) -> Check {
        let x = seeded(LONGEST, |rng| rng.u32(..1000));
        on_each_plan(queue, |on| {
            for range in edges() {
                let (mut on_device, mut want) = (queue.upload(&x)?, x.clone());
                let odd = x[range.clone()].iter().filter(|&x| x % 2 == 1).count();
                assert_eq!(bump(on, on_device.view_mut(range.clone())?)?, odd);
                range.for_each(|i| want[i] += 1);
                same(&queue.download(&on_device)?, want);
            }
            Ok(())
        })
    }

    fn ends_of_ranges(queue: &Queue) -> Check {
        on_each_plan(queue, |on| {
            let mut exhausted = 3..=3;
            exhausted.next();
            let backwards = core::ops::RangeInclusive::new(5, 4);
            for range in [i8::MIN..=i8::MAX, 127..=127, backwards, exhausted] {
                same(&queue.download(&bytes(on, range.clone())?)?, range);
            }
            assert_eq!(count_all(on, u64::MAX - 9..u64::MAX)?, 9);
            rejected(count_all(on, 0..u64::MAX), ErrorKind::InvalidArgument, "2^63 numbers");
            Ok(())
        })
    }

    fn bad_inputs(queue: &Queue) -> Check {
        let (x, mut y) = (queue.upload(&[4.0; 3])?, queue.upload(&[1.0; 4])?);
        let foreign = opened_again(queue)?.queue()?.upload(&[4.0; 4])?;
        on_each_plan(queue, |on| {
            let unequal = add_roots(on, 1.0, x.view(..)?, y.view_mut(..)?);
            rejected(unequal, ErrorKind::InvalidArgument, "one length, and they have [3, 4]");
            let elsewhere = add_roots(on, 1.0, foreign.view(..)?, y.view_mut(..)?);
            rejected(elsewhere, ErrorKind::WrongDevice, "another device");
            same(&queue.download(&y)?, [1.0; 4]);
            Ok(())
        })
    }
}
