//! `scatter_add`, whose sums have a fixed order.

use dx_kernels::Index;
use dx_std::math::Real;

use super::setup::*;
use crate::harness::*;

cases![singles, doubles, an_index_out_of_bounds_adds_nothing];

fn check<T: Tested + Real, I: Index + From<u32>>(
    queue: &Queue,
    indices: &[u32],
    out_len: usize,
) -> Check {
    let (values, mut start) = (seeded(indices.len(), T::term), seeded(out_len, T::term));
    // An addition of zero would change this one's sign.
    start[out_len - 1] = -T::ZERO;
    let mut terms = vec![Vec::new(); out_len];
    indices.iter().zip(&values).for_each(|(&index, &value)| terms[index as usize].push(value));
    let added = |(&old, terms): (&T, &Vec<T>)| {
        if terms.is_empty() { old } else { old + total(terms, T::ZERO, T::plus) }
    };
    let want = Vec::from_iter(start.iter().zip(&terms).map(added));

    let indices = queue.upload(&Vec::from_iter(indices.iter().map(|&index| I::from(index))))?;
    let values = queue.upload(&values)?;
    each_plan(queue, |primitives| {
        let mut out = queue.upload(&start)?;
        primitives.scatter_add(&values, &indices, &mut out)?;
        same_bits(&queue.download(&out)?, want.iter().copied());
        Ok(())
    })
}

fn singles(queue: &Queue) -> Check {
    check::<f32, u32>(queue, &[], 3)?;
    check::<f32, u32>(queue, &[0; 1000], 1)?;
    check::<f32, u64>(queue, &seeded(256, |rng| rng.u32(..256)), 256)?;
    // A few indices have most of the values.
    check::<f32, u32>(queue, &seeded(20_000, |rng| rng.u32(..299) >> rng.u32(..12)), 300)?;
    // There are fewer values than elements.
    check::<f32, u32>(queue, &seeded(900, |rng| rng.u32(..400) * 170), LONGEST)
}

fn doubles(queue: &Queue) -> Check {
    check::<f64, u64>(queue, &seeded(5000, |rng| rng.u32(..77)), 78)
}

fn an_index_out_of_bounds_adds_nothing(queue: &Queue) -> Check {
    let values = queue.upload(&[1.0f32; 3])?;
    each_plan(queue, |primitives| {
        // The low bits of the last wrong index are in bounds.
        for (len, wrong) in [(2, 2), (4, 4), (0, 0), (4, 1 << 32)] {
            let (indices, mut out) = (queue.upload(&[0, wrong, 1usize])?, queue.filled(len, 5.0)?);
            primitives.scatter_add(&values, &indices, &mut out)?;
            rejected(queue.wait(), ErrorKind::Panic, "past the end of `out`");
            same(&queue.download(&out)?, vec![5.0; len]);
        }
        Ok(())
    })
}
