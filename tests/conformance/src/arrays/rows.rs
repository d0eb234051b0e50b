//! Arrays that give a whole row to a thread, a warp or a block.

use dx_std::prelude::*;

#[dx_global]
fn running_sums(rows: NdSplit<u32, 2, nd::Rows>) {
    for ([number], mut row) in rows {
        row[0] += number as u32;
        for i in 1..row.len() {
            row[i] += row[i - 1];
        }
    }
}

#[dx_global]
fn rotate_components(sites: NdSplit<u32, 3, nd::Components>, sums: NdSplit<u32, 2>) {
    for (([y, x], mut site), (index, sum)) in sites.into_iter().zip(sums) {
        assert!(index == [y, x]);
        let [a, b, c] = site.get();
        site.set([b, c, a + x as u32]);
        *sum += a + b + c;
    }
}

/// Each element becomes its row's sum, plus itself and its indices.
#[dx_global]
fn add_sums_by_warps(rows: NdSplit<u32, 3, nd::WarpRows>) {
    for ([plane, number], mut row) in rows {
        let own = row.iter_mut().map(|(_, x)| *x).sum();
        let sum: u32 = warp::reduce(warp::ALL, own, |a, b| a + b);
        for (column, x) in row {
            *x += sum + (100 * plane + 10 * number + column) as u32;
        }
    }
}

#[dx_global]
fn add_sums_by_blocks(
    x: NdSlice<u32, 3>,
    rows: NdSplit<u32, 3, nd::BlockRows>,
    sums: NdSplit<u32, 3, nd::BlockRows>,
) {
    for (([plane, number], row), (_, mut result)) in rows.into_iter().zip(sums) {
        let own = row.indices().map(|column| x[[plane, number, column]]).sum();
        let sum: u32 = block::reduce(own, |a, b| a + b);
        result.fill(sum);
        for (column, x) in row {
            *x += sum + (100 * plane + 10 * number + column) as u32;
        }
    }
}

#[dx_host]
mod check {
    use super::super::model::{indices, number};
    use super::*;
    use crate::harness::*;

    cases![
        chunks_and_columns_for_threads,
        components_with_another_output,
        rows_for_warps_and_blocks,
        rows_must_be_whole,
    ];

    fn small_numbers(len: usize) -> Vec<u32> {
        inputs::random(len).into_iter().map(|x| x % 1000).collect()
    }

    fn chunks_and_columns_for_threads(queue: &Queue) -> Check {
        fn sums((number, row): (usize, impl Iterator<Item = u32>)) -> Vec<u32> {
            let mut sum = number as u32;
            Vec::from_iter(row.map(|x| {
                sum += x;
                sum
            }))
        }
        let host = small_numbers(3000);
        for launch in [Launch::auto(), Launch::new((2, 2), (3, 2))] {
            for len in [1, 7, 10, 4000] {
                let mut x = queue.upload(&host)?;
                queue.launch(launch, running_sums, (x.chunks_mut(len)?,))?;
                let chunks = host.chunks(len).map(|chunk| chunk.iter().copied());
                same(&queue.download(&x)?, chunks.enumerate().flat_map(sums));
            }
        }
        let mut x = queue.upload_nd([10, 300], &host)?;
        queue.launch(Launch::auto(), running_sums, (x.view_mut().permuted_axes([1, 0])?,))?;
        let columns = (0..300).map(|column| host[column..].iter().step_by(300).copied());
        same(&queue.download(x.view().permuted_axes([1, 0])?)?, columns.enumerate().flat_map(sums));
        Ok(())
    }

    fn components_with_another_output(queue: &Queue) -> Check {
        let (shape, sites) = ([3, 9, 50], 9 * 50);
        let host = small_numbers(3 * sites);
        for launch in [Launch::auto(), Launch::new(2, (8, 2, 2))] {
            let (mut array, mut sums) = (queue.upload_nd(shape, &host)?, queue.zeros_nd([9, 50])?);
            queue.launch(launch, rotate_components, (&mut array, &mut sums))?;
            let rotated = |[q, y, x]: [usize; 3]| {
                host[number([(q + 1) % 3, y, x], shape)] + if q == 2 { x as u32 } else { 0 }
            };
            same(&queue.download(&array)?, indices(shape).map(rotated));
            let sum = |site| host[site..].iter().step_by(sites).sum::<u32>();
            same(&queue.download(&sums)?, (0..sites).map(sum));
        }
        let (mut array, mut sums) = (queue.zeros_nd([4, 9, 50])?, queue.zeros_nd([9, 50])?);
        queue.launch(Launch::auto(), rotate_components, (&mut array, &mut sums))?;
        source!("rows.rs").assert_at(&panic_of(queue), "get()");
        Ok(())
    }

    fn rows_for_warps_and_blocks(queue: &Queue) -> Check {
        // The last warp of the second launch's blocks has 8 lanes.
        for launch in [Launch::auto(), Launch::new((2, 2), (20, 2))] {
            for shape @ [planes, rows, len] in [[3, 7, 300], [2, 3, 5], [2, 3, 0]] {
                let host = small_numbers(shape.iter().product());
                let want = |index @ [plane, row, column]: [usize; 3]| {
                    let sum: u32 = host[number([plane, row, 0], shape)..][..len].iter().sum();
                    host[number(index, shape)] + sum + (100 * plane + 10 * row + column) as u32
                };
                let mut by_warps = queue.upload_nd(shape, &host)?;
                let mut by_blocks = queue.upload_nd(shape, &host)?;
                let mut sums = queue.filled_nd([planes, rows, 1], UNTOUCHED)?;
                queue.launch(launch, add_sums_by_blocks, (&by_warps, &mut by_blocks, &mut sums))?;
                let sum = |row: usize| host[row * len..][..len].iter().sum::<u32>();
                same(&queue.download(&sums)?, (0..planes * rows).map(sum));
                queue.launch(launch, add_sums_by_warps, (&mut by_warps,))?;
                same(&queue.download(&by_warps)?, indices(shape).map(want));
                same(&queue.download(&by_blocks)?, indices(shape).map(want));
            }
        }
        Ok(())
    }

    fn rows_must_be_whole(queue: &Queue) -> Check {
        let (mut x, mut sites) = (queue.filled_nd([4, 3], 1)?, queue.zeros_nd([3, 1, 4])?);
        let cut = queue.launch(Launch::auto(), running_sums, (x.window_mut((.., 1..))?,));
        rejected(cut, ErrorKind::InvalidArgument, "whole rows along axis 1");
        let mut flat = queue.zeros(7)?;
        let ragged = (&mut sites, flat.chunks_mut(4)?);
        let ragged = queue.launch(Launch::auto(), rotate_components, ragged);
        rejected(ragged, ErrorKind::InvalidArgument, "the last chunk has 3 elements and not 4");
        rejected(flat.chunks_mut(0), ErrorKind::InvalidArgument, "not 0");

        queue.launch(Launch::auto(), running_sums, (x.window_mut((2..3, ..))?,))?;
        assert_eq!(queue.download(&x)?, [1, 1, 1, 1, 1, 1, 3, 4, 5, 1, 1, 1]);
        Ok(())
    }
}
