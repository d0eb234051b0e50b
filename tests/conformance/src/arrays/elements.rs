//! Reading an array by its indices, and writing it an element to a thread.

use dx_std::prelude::*;

/// It adds to `out`, so an element that is visited twice gets a wrong value.
#[dx_global(N = [1, 2, 4, 6])]
fn add_scaled<const N: usize>(x: NdSlice<u32, N>, out: NdSplit<u32, N>) {
    assert!(x.shape() == out.shape());
    for (index, out) in out {
        *out += 3 * x[index];
    }
}

#[dx_global]
fn laplacian(u: NdSlice<f32, 3>, out: NdSplit<f32, 3>) {
    for ([z, y, x], out) in out {
        let along_x = u[[z, y, x - 1]] + u[[z, y, x + 1]];
        let along_y = u[[z, y - 1, x]] + u[[z, y + 1, x]];
        let along_z = u[[z - 1, y, x]] + u[[z + 1, y, x]];
        *out = along_x + along_y + along_z - 6.0 * u[[z, y, x]];
    }
}

#[dx_global]
fn look_up(table: NdSlice<u32, 3>, at: [usize; 3], must_exist: bool, out: Split<u32>) {
    for (_, out) in out {
        *out = if must_exist { table[at] } else { table.get(at).copied().unwrap_or(0) };
    }
}

#[dx_global]
fn deposit(points: &[[u32; 2]], counts: NdSlice<DxAtomic<u32>, 2>, last: NdSlice<DxCell<u32>, 2>) {
    let i = dx_global_idx_x!();
    if let Some(&[y, x]) = points.get(i) {
        counts[[y as usize, x as usize]].fetch_add(1);
        last[[i, 1]].set(x);
    }
}

#[dx_host]
mod check {
    use std::array::from_fn;

    use super::super::model::{Recipe, indices, number};
    use super::*;
    use crate::harness::*;

    cases![
        any_launch_covers_an_array,
        strided_views_and_windows,
        narrow_and_tall_arrays,
        stencil_over_the_interior,
        each_axis_is_checked,
        cells_and_atomics,
        by_name_and_recorded,
        bad_views_are_refused,
    ];

    fn covers<const N: usize>(queue: &Queue, shape: [usize; N], launch: Launch) -> Check {
        let host = Vec::from_iter((0..).take(shape.iter().product()));
        let (x, mut out) = (queue.upload_nd(shape, &host)?, queue.filled_nd(shape, 1)?);
        queue.launch(launch, add_scaled::<N>, (&x, &mut out))?;
        same(&queue.download(&out)?, host.iter().map(|x| 1 + 3 * x));
        Ok(())
    }

    fn any_launch_covers_an_array(queue: &Queue) -> Check {
        let launches = [Launch::auto(), Launch::new(1, 1), Launch::new((2, 3, 2), (4, 2, 3))];
        for launch in launches {
            covers(queue, [1000], launch)?;
            covers(queue, [19, 45], launch)?;
            covers(queue, [3, 5, 7, 37], launch)?;
            covers(queue, [3, 0, 7, 37], launch)?;
        }
        covers(queue, [2, 3, 2, 3, 4, 5], Launch::auto())
    }

    fn strided_views_and_windows(queue: &Queue) -> Check {
        let mut rng = inputs::rng();
        for _ in 0..40 {
            let shape = [rng.usize(1..4), rng.usize(1..4), rng.usize(1..7), rng.usize(17..40)];
            let (from, to) = (Recipe::random(shape, &mut rng), Recipe::random(shape, &mut rng));
            let host = Vec::from_iter((0..).take(from.len_of_whole()));
            let mut x = queue.upload_nd(from.whole, &host)?;
            let mut out = queue.filled_nd(to.whole, 1)?;
            let ranges = shape.map(|len| rng.usize(..=len / 2)..len - rng.usize(..=len / 3));

            let window = to.view(&mut out)?.window(ranges.clone())?;
            queue.launch(
                Launch::cover((64, 8, 10)),
                add_scaled::<4>,
                (from.view(&mut x)?, window),
            )?;
            let mut want = vec![1; to.len_of_whole()];
            for ((index, from), to) in indices(shape).zip(from.offsets()).zip(to.offsets()) {
                if ranges.iter().zip(&index).all(|(range, i)| range.contains(i)) {
                    want[to] += 3 * host[from];
                }
            }
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    /// `cover` would need more blocks along y than a grid may have.
    fn narrow_and_tall_arrays(queue: &Queue) -> Check {
        covers(queue, [600_000, 3], Launch::auto())
    }

    fn stencil_over_the_interior(queue: &Queue) -> Check {
        let shape @ [nz, ny, nx] = [7, 12, 70];
        let host = Vec::from_iter(inputs::random(nz * ny * nx).into_iter().map(|x| x as f32));
        let (u, mut out) = (queue.upload_nd(shape, &host)?, queue.filled_nd(shape, -1.0)?);
        let interior = shape.map(|len| 1..len - 1);
        queue.launch(Launch::auto(), laplacian, (&u, out.window_mut(interior.clone())?))?;
        let want = |index: [usize; 3]| {
            if !interior.iter().zip(&index).all(|(range, i)| range.contains(i)) {
                return -1.0;
            }
            let i = number(index, shape);
            let pair = |step: usize| host[i - step] + host[i + step];
            pair(1) + pair(nx) + pair(nx * ny) - 6.0 * host[i]
        };
        same(&queue.download(&out)?, indices(shape).map(want));
        Ok(())
    }

    fn each_axis_is_checked(queue: &Queue) -> Check {
        let shape = [2, 3, 4];
        let table = queue.upload_nd(shape, &Vec::from_iter(1..=24))?;
        let mut out = queue.zeros(1)?;
        queue.launch(Launch::auto(), look_up, (&table, [1, 2, 3], true, &mut out))?;
        assert_eq!(queue.download(&out)?, [24]);
        // Most of these give an offset inside the buffer, the large ones by wrapping round.
        for (axis, len) in shape.into_iter().enumerate() {
            for outside in [len, 1 << 32, 1 << 62, usize::MAX] {
                let at: [usize; 3] = from_fn(|i| if i == axis { outside } else { 0 });
                queue.launch(Launch::auto(), look_up, (&table, at, true, &mut out))?;
                let panic = panic_of(queue);
                source!("elements.rs").assert_at(&panic, "[at]");
                assert!(panic.to_string().contains("index out of bounds"), "{panic}");
                queue.fill(&mut out, UNTOUCHED)?;
                queue.launch(Launch::auto(), look_up, (&table, at, false, &mut out))?;
                assert_eq!(queue.download(&out)?, [0]);
            }
        }
        Ok(())
    }

    fn cells_and_atomics(queue: &Queue) -> Check {
        let points = Vec::from_iter(inputs::random(500).into_iter().map(|x| [x % 3, x / 3 % 5]));
        let (mut counts, mut last) = (queue.zeros_nd([5, 3])?, queue.zeros_nd([500, 2])?);
        let args = (&queue.upload(&points)?, counts.view_mut().permuted_axes([1, 0])?, &mut last);
        queue.launch(Launch::cover(500), deposit, args)?;
        let count = |[x, y]: [usize; 2]| {
            points.iter().filter(|&&point| point == [y as u32, x as u32]).count() as u32
        };
        same(&queue.download(&counts)?, indices([5, 3]).map(count));
        same(&queue.download(&last)?, points.iter().flat_map(|&[_, x]| [0, x]));
        Ok(())
    }

    fn by_name_and_recorded(queue: &Queue) -> Check {
        let function = queue.device().function(add_scaled::<2>)?;
        assert_eq!(function.parameters()[0].to_string(), "x: NdSlice<u32, 2>");
        let (x, mut out) = (queue.upload_nd([2, 2], &[1u32, 2, 3, 4])?, queue.zeros_nd([2, 2])?);
        let (mut line, flat) = (queue.zeros_nd::<u32, 1>([4])?, queue.zeros::<u32>(4)?);
        let mut call = function.new_call();
        let wrong = |result, words| drop(rejected::<()>(result, ErrorKind::InvalidArgument, words));
        wrong(call.set(0, &flat).map(drop), "given a read-only buffer");
        wrong(call.set(1, &x).map(drop), "given a read-only array");
        wrong(call.set(1, &mut line).map(drop), "with 1 axes");
        call.set(0, x.view().permuted_axes([1, 0])?)?.set(1, out.window_mut((1.., ..))?)?;
        queue.call(Launch::auto(), &mut call)?;
        drop(call);

        let mut recording = queue.recording();
        recording.launch(Launch::auto(), add_scaled::<2>, (&x, &mut out))?;
        let mut replay = recording.finish()?;
        replay.run()?;
        replay.run()?;
        assert_eq!(queue.download(&out)?, [6u32, 12, 18 + 6, 24 + 12]);
        Ok(())
    }

    fn bad_views_are_refused(queue: &Queue) -> Check {
        let (array, buffer) = (queue.zeros_nd::<u32, 2>([3, 4])?, queue.zeros::<u32>(12)?);
        let wrong = |result, words| drop(rejected(result, ErrorKind::InvalidArgument, words));
        wrong(array.slice((.., 1..5)), "[0..3, 1..5] is not a range of the shape [3, 4]");
        wrong(array.slice((..=usize::MAX, ..)), "is not a range");
        wrong(array.view().step_by(0, 0), "a step of 0");
        wrong(array.view().step_by(2, 1), "has no axis 2");
        wrong(array.view().permuted_axes([1, 1]), "does not name each");
        wrong(array.view().split_at(1, 5).map(|(before, _)| before), "is not a range");
        wrong(buffer.shaped([5, 2]), "the shape [5, 2] has 10 elements, and the data has 12");
        rejected(array.index_axis(0, 3), ErrorKind::InvalidArgument, "no index 3 along axis 0");
        rejected(queue.upload_nd([2, 2], &[1, 2, 3]), ErrorKind::InvalidArgument, "has 4 elements");
        let huge = queue.zeros_nd::<u8, 3>([1 << 40, 0, 1 << 40]);
        rejected(huge, ErrorKind::OutOfMemory, "fits in no memory");
        assert_eq!(array.view().step_by(1, usize::MAX)?.shape(), [3, 1]);
        Ok(())
    }
}
