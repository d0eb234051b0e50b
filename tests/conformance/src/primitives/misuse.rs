//! Wrong arguments, and what scratch memory may take.

use ErrorKind::{InvalidArgument, WrongDevice};
use dx_kernels::Gemm;

use super::setup::*;
use crate::harness::*;

cases![wrong_arguments_write_nothing, another_device_writes_nothing, scratch_is_small_and_reused];

fn wrong_arguments_write_nothing(queue: &Queue) -> Check {
    let mut p = Primitives::new(queue);
    let (x, flags) = (queue.upload(&[1.0f32; 6])?, queue.zeros::<u8>(6)?);
    let (mut out, mut counts) = (queue.upload(&[5.0f32; 4])?, queue.upload(&[5u64; 4])?);
    let mut large = queue.zeros::<f32>((1 << 24) + 2)?;
    let refusals = [
        (p.inclusive_scan(&x, &mut out, Sum), "`out` to have 6 elements, and it has 4"),
        (p.reduce_into(&x, &mut out, Sum), "`out` to have 1"),
        (p.axpy(2.0, &x, &mut out), "`y` to have 6"),
        (p.dot(&x, &out).map(drop), "`y` to have 6"),
        (p.select(&x, &flags, &mut out).map(drop), "has room for 4"),
        (p.select(x.view(..4)?, &flags, &mut out).map(drop), "`flags` to have 4"),
        (p.sort_pairs(&mut out, counts.view_mut(1..)?), "`values` to have 4"),
        (p.transpose(x.view(..4)?, 3, &mut out), "whole rows of 3"),
        (p.transpose(x.view(..4)?, 0, &mut out), "whole rows of 0"),
        (p.gemm(Gemm::new(2, 2, 2), &x, &x, &mut out), "`a` to have 4"),
        (p.gemm(Gemm::new(usize::MAX, 2, 3), &x, &x, &mut out), "`a` to have"),
        (p.histogram(&x, 0.0..1.0, counts.view_mut(..0)?), "1 to 2^32 - 1 bins"),
        (p.histogram(&x, 0.0.., &mut counts), "both of its ends"),
        (p.histogram(&x, 0.0..f32::NAN, &mut counts), "times the bins finite"),
        (p.histogram(&x, 1.0..=1.0, &mut counts), "wider than zero"),
        (p.histogram(&flags, 3..3, &mut counts), "is empty"),
        (p.dot_into(&x, &x, &mut out), "`out` to have 1"),
        (p.sort_by_bits(&mut out, 30..33), "bits 30..33 of keys that have 32"),
        (p.sort_by_bits(&mut counts, 65..), "bits 65..64"),
        (p.segmented_reduce(&x, &counts, &mut out, Sum), "`offsets` to have 5"),
        (p.segmented_exclusive_scan(&x, &counts, &mut out, Sum), "`out` to have 6"),
        (p.segmented_inclusive_scan(x.view(..4)?, counts.view(..0)?, &mut out, Max), "is empty"),
        (p.scatter_add(&x, &counts, &mut out), "`indices` to have 6"),
        (p.iota(&mut large), "exact up to 16777216"),
    ];
    for (result, words) in refusals {
        rejected(result, InvalidArgument, words);
    }
    assert_eq!((queue.download(&out)?, queue.download(&counts)?), (vec![5.0; 4], vec![5; 4]));
    Ok(())
}

fn another_device_writes_nothing(queue: &Queue) -> Check {
    let other = opened_again(queue)?.queue()?;
    let (mut foreign, mut count) = (other.upload(&[1u32, 2])?, other.zeros::<usize>(1)?);
    let (mut own, mut counts) = (queue.upload(&[9u32, 8])?, queue.upload(&[5u64])?);
    let (values, flags) = (queue.upload(&[1u32, 2])?, queue.upload(&[1u8, 1])?);
    let mut p = Primitives::new(queue);
    rejected(p.histogram(&foreign, .., &mut counts), WrongDevice, "another device");
    rejected(p.sort_pairs(&mut own, &mut foreign), WrongDevice, "another device");
    rejected(p.select_into(&values, &flags, &mut own, &mut count), WrongDevice, "another device");
    assert_eq!((queue.download(&own)?, queue.download(&counts)?), (vec![9, 8], vec![5]));

    if other.device().can_access_peer(queue.device())? {
        other.device().enable_peer_access(queue.device())?;
        Primitives::new(&other).histogram(&values, 0..2, &mut counts)?;
        assert_eq!(other.download(&counts)?, [1]);
    }
    Ok(())
}

fn scratch_is_small_and_reused(queue: &Queue) -> Check {
    const LEN: usize = 1 << 20;
    let (mut x, mut out) = (queue.upload(&inputs::random(LEN))?, queue.zeros(LEN)?);
    let (flags, mut p) = (queue.zeros::<u8>(LEN)?, Primitives::new(queue));
    let mut sizes = Vec::new();
    for _ in 0..2 {
        p.sum(&x)?;
        p.inclusive_scan(&x, &mut out, Sum)?;
        p.select(&x, &flags, &mut out)?;
        sizes.push(p.scratch_bytes());
        p.sort(&mut x)?;
        sizes.push(p.scratch_bytes());
    }
    assert!(sizes[0] <= 4 * LEN / 20 && sizes[1] <= 4 * LEN * 21 / 20, "{sizes:?}");
    assert_eq!(sizes[2..], [sizes[1]; 2]);
    Ok(())
}
