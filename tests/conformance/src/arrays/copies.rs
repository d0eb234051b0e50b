//! Copies and fills between strided views, with the host and across devices.

use dx_std::prelude::*;

#[dx_global]
fn fail_half_way(out: NdSplit<u32, 2>) {
    for ([y, _], out) in out {
        assert!(y == 0);
        *out = 1;
    }
}

#[dx_host]
mod check {
    use std::fmt::Debug;

    use super::super::model::Recipe;
    use super::*;
    use crate::harness::*;

    cases![
        random_views_of_each_element_size,
        with_flat_buffers_and_pinned_memory,
        periodic_halos_can_be_recorded,
        windows_from_two_queues,
        mismatches_are_refused,
        a_panic_reaches_a_strided_download,
    ];

    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Transfer {
        Fill,
        Copy,
        Write,
        CopyAcross,
    }

    /// Does each kind of transfer on random views, and compares the whole target array.
    fn random_views<T: DxData + PartialEq + Debug, const N: usize>(
        queue: &Queue,
        other: &Queue,
        make: fn(usize) -> T,
    ) -> Check {
        let mut rng = inputs::rng();
        for round in 0..20 {
            let mut shape = [0; N].map(|_| rng.usize(1..=if N > 4 { 2 } else { 5 }));
            shape[N - 1] = [0, 1, 4, 8, 37][round % 5];
            let (from, to) = (Recipe::random(shape, &mut rng), Recipe::random(shape, &mut rng));
            let source = Vec::from_iter((0..from.len_of_whole()).map(make));
            let packed = Vec::from_iter(from.offsets().map(|offset| source[offset]));
            let mut x = queue.upload_nd(from.whole, &source)?;
            let from = from.view(&mut x)?;
            same(&queue.download(&from)?, packed.iter().copied());

            let (blank, value) = (make(251), make(7));
            for transfer in [Transfer::Fill, Transfer::Copy, Transfer::Write, Transfer::CopyAcross]
            {
                let owner = if transfer == Transfer::CopyAcross { other } else { queue };
                let mut out = owner.filled_nd(to.whole, blank)?;
                match transfer {
                    Transfer::Fill => queue.fill(to.view(&mut out)?, value)?,
                    Transfer::Copy => queue.copy(&from, to.view(&mut out)?)?,
                    Transfer::Write => queue.write(to.view(&mut out)?, &packed)?,
                    Transfer::CopyAcross => queue.copy_across(&from, other, to.view(&mut out)?)?,
                }
                let mut want = vec![blank; to.len_of_whole()];
                for (offset, &copied) in to.offsets().zip(&packed) {
                    want[offset] = if transfer == Transfer::Fill { value } else { copied };
                }
                assert_eq!(owner.download(&out)?, want, "{transfer:?} to {to:?}");
            }
        }
        Ok(())
    }

    fn random_views_of_each_element_size(queue: &Queue) -> Check {
        let other = Device::open(Backend::Cpu, 0)?.queue()?;
        random_views::<_, 3>(queue, &other, |i| i as u8)?;
        random_views::<_, 2>(queue, &other, |i| [i as u16, 1, 2])?;
        random_views::<_, 4>(queue, &other, |i| i as f32)?;
        random_views::<_, 6>(queue, &other, |i| (i % 3 != 0).then_some(i as u64))?;
        random_views::<_, 1>(queue, &other, |_| ())?;
        random_views::<_, 3>(queue, &queue.device().queue()?, |i| i as u32)
    }

    fn with_flat_buffers_and_pinned_memory(queue: &Queue) -> Check {
        let mut array = queue.upload_nd([3, 4], &Vec::from_iter(0u32..12))?;
        let (mut face, mut host) = (queue.zeros(3)?, [0; 3]);
        queue.copy(array.index_axis(1, 2)?, &mut face)?;
        queue.copy(&face, array.slice_mut((.., ..1))?)?;
        queue.read(array.index_axis(1, 0)?, &mut host)?;
        assert_eq!(host, [2, 6, 10]);

        let mut pinned = queue.device().pinned::<u32>(4)?;
        queue.read_async(array.index_axis(1, 1)?, &mut pinned, 1..)?;
        queue.write_async(array.index_axis_mut(1, 3)?, &pinned, ..3)?;
        assert_eq!(pinned.slice(..)?, [0, 1, 5, 9]);
        assert_eq!(queue.download(&array)?, [2, 1, 2, 0, 6, 5, 6, 1, 10, 9, 10, 5]);
        Ok(())
    }

    fn periodic_halos_can_be_recorded(queue: &Queue) -> Check {
        let mut grid = queue.zeros_nd::<u32, 2>([4, 5])?;
        let mut recording = queue.recording();
        let (left, rest) = grid.split_at_mut(1, 1)?;
        let (inside, right) = rest.split_at(1, 3)?;
        recording.copy(inside.view().slice((.., 2..))?, left)?;
        recording.copy(inside.view().slice((.., ..1))?, right)?;
        recording.fill(grid.view_mut().step_by(0, 3)?, 9)?;
        let mut replay = recording.finish()?;
        for first in [10, 20] {
            queue.write(grid.slice_mut((1..3, 1..4))?, &Vec::from_iter(first..first + 6))?;
            replay.run()?;
            let wrapped = [2, 0, 1, 2, 0, 5, 3, 4, 5, 3].map(|x| first + x);
            same(&queue.download(&grid)?, [9; 5].into_iter().chain(wrapped).chain([9; 5]));
        }
        Ok(())
    }

    /// Boxes that are disjoint may run at once, and those that overlap must keep their order.
    fn windows_from_two_queues(queue: &Queue) -> Check {
        let (queues, mut rng) = ([queue.clone(), queue.device().queue()?], inputs::rng());
        let shape = [6, 40, 64];
        let (mut array, mut want) = (queue.zeros_nd(shape)?, vec![0u32; 6 * 40 * 64]);
        for value in 1..200 {
            let ranges = shape.map(|len| {
                let start = rng.usize(..len);
                start..rng.usize(start + 1..=len)
            });
            queues[rng.usize(..2)].fill(array.slice_mut(ranges.clone())?, value)?;
            let [zs, ys, xs] = ranges;
            for row in zs.flat_map(|z| ys.clone().map(move |y| 64 * (40 * z + y))) {
                want[row..][xs.clone()].fill(value);
            }
        }
        same(&queue.download(&array)?, want);
        Ok(())
    }

    fn mismatches_are_refused(queue: &Queue) -> Check {
        let (a, mut b) = (queue.filled_nd([2, 3], 1u32)?, queue.zeros_nd([3, 2])?);
        let wrong = |result, words| drop(rejected::<()>(result, ErrorKind::InvalidArgument, words));
        wrong(queue.copy(&a, &mut b), "the shape [2, 3] to [3, 2]");
        wrong(queue.recording().copy(&a, &mut b), "the shape [2, 3] to [3, 2]");
        wrong(queue.copy_across(&a, queue, &mut b), "the shape [2, 3] to [3, 2]");
        wrong(queue.copy(a.flat(), b.index_axis_mut(1, 0)?), "6 elements to 3");
        wrong(queue.write(b.index_axis_mut(1, 0)?, &[1, 2]), "2 elements to 3");
        wrong(b.slices_mut((..2, ..), (1.., 1..)).map(drop), "overlap");
        assert_eq!(queue.download(&b)?, [0; 6]);
        Ok(())
    }

    fn a_panic_reaches_a_strided_download(queue: &Queue) -> Check {
        let mut array = queue.zeros_nd([2, 40])?;
        queue.launch(Launch::auto(), fail_half_way, (&mut array,))?;
        let other = queue.device().queue()?;
        rejected(other.download(array.index_axis(1, 3)?), ErrorKind::Panic, "fail_half_way");
        assert_eq!(other.download(array.index_axis(1, 3)?)?, [1, 0]);
        // The queue that launched the kernel may still have the panic to report.
        drop(queue.wait());
        Ok(())
    }
}
