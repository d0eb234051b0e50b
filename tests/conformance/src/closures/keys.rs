//! `min_by_key`, `max_by_key` and `sort_by_key`.

use super::prelude::*;

type Found = Option<(usize, f32)>;

pub fn extremes(on: On<'_>, x: View<'_, f32>) -> Result<[Found; 2]> {
    let indexed = || on.iter(x).enumerate();
    let odd = indexed().filter(dx_fn!(|(i, _)| i % 2 == 1));
    Ok([indexed().min_by_key(dx_fn!(|&(_, x)| x))?, odd.max_by_key(dx_fn!(|&(_, x)| x))?])
}

/// Every key is the least possible one, which must not be taken for the absence of an item.
pub fn greatest_of_zeros(on: On<'_>, len: u32) -> Result<Option<u32>> {
    on.iter(0..len).max_by_key(dx_fn!(|_| 0u64))
}

#[derive(Clone, Copy, Debug, PartialEq, DxData)]
pub struct Particle {
    cell: i8,
    depth: Option<f64>,
    id: usize,
}

pub fn sort_by_cell(on: On<'_>, particles: ViewMut<'_, Particle>) -> Result<()> {
    on.iter(particles).sort_by_key(dx_fn!(|particle| particle.cell))
}

pub fn sort_by_depth(on: On<'_>, particles: ViewMut<'_, Particle>) -> Result<()> {
    on.iter(particles).sort_by_key(dx_fn!(|particle| particle.depth.unwrap_or(-f64::NAN)))
}

#[dx_host]
mod check {
    use super::super::setup::*;
    use super::*;

    cases![ties_and_nans, sorts_are_stable];

    fn ties_and_nans(queue: &Queue) -> Check {
        let bits = |found: Found| found.map(|(i, x)| (i, x.to_bits()));
        let zeros = [f32::NAN, 0.0, -0.0, 0.0, -0.0, -0.0];
        let inputs = [seeded(LONGEST, f32::any), zeros.repeat(LONGEST), vec![f32::NAN; LONGEST]];
        on_each_plan(queue, |on| {
            for (x, ranges) in inputs.iter().zip([usize::MAX, 7, 7]) {
                let on_device = queue.upload(&x[..LONGEST])?;
                for range in edges().take(ranges) {
                    let numbers = x[range.clone()].iter().copied().enumerate();
                    let numbers = numbers.filter(|(_, x)| !x.is_nan());
                    let order = |a: &(usize, f32), b: &(usize, f32)| a.1.total_cmp(&b.1);
                    let least = numbers.clone().min_by(order);
                    let greatest = numbers.filter(|(i, _)| i % 2 == 1).max_by(order);
                    let got = extremes(on, on_device.view(range)?)?;
                    assert_eq!(got.map(bits), [least, greatest].map(bits));
                }
            }
            assert_eq!([greatest_of_zeros(on, 1)?, greatest_of_zeros(on, 0)?], [Some(0), None]);
            Ok(())
        })
    }

    fn sorts_are_stable(queue: &Queue) -> Check {
        let depth = |rng: &mut fastrand::Rng| Some(f64::from(rng.i8(..))).filter(|_| rng.bool());
        let drawn = seeded(9000, |rng| (rng.i8(..), depth(rng))).into_iter().enumerate();
        let all: Vec<_> = drawn.map(|(id, (cell, depth))| Particle { cell, depth, id }).collect();
        on_each_plan(queue, |on| {
            for range in [0..0, 3..4, 1..all.len() - 1] {
                let (mut got, mut want) = (queue.upload(&all)?, all.clone());
                sort_by_cell(on, got.view_mut(range.clone())?)?;
                want[range.clone()].sort_by_key(|particle| particle.cell);
                same(&queue.download(&got)?, want.clone());
                sort_by_depth(on, got.view_mut(range.clone())?)?;
                want[range].sort_by_key(|particle| particle.depth.map_or(i32::MAX, |x| x as i32));
                same(&queue.download(&got)?, want);
            }
            Ok(())
        })
    }
}
