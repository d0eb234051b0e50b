//! Outputs that are zipped, and launches that would leave an output wrong or unwritten.

use dx_std::prelude::*;

/// No macro of dx sees this function, so only the iterator's own `zip` can compare the shapes.
fn mark_pairs(a: Split<u32>, b: Split<u32>) {
    for ((_, a), b) in a.into_iter().zip(b.into_iter().map(|(_, b)| b)) {
        (*a, *b) = (1, 1);
    }
}

#[dx_global]
fn zip_three(spelling: u32, a: Split<u32>, b: Split<u32>, c: Split<u32>) {
    match spelling {
        0 => {
            mark_pairs(a, c);
            b.into_iter().for_each(|(_, b)| *b = 1);
        }
        1 => {
            let ones = [1; 2].iter();
            for ((((_, a), &one), (_, b)), (_, c)) in a.into_iter().zip(ones).zip(b).zip(c) {
                (*a, *b, *c) = (one, one, one);
            }
        }
        2 => {
            let pairs = core::iter::zip(a, b).enumerate();
            for ((_, ((_, a), (_, b))), (_, c)) in core::iter::zip(pairs, c) {
                (*a, *b, *c) = (1, 1, 1);
            }
        }
        3 => {
            for (((_, a), (_, b)), (_, c)) in
                a.into_iter().zip(b).take(9).zip(c.into_iter().take(9))
            {
                (*a, *b, *c) = (1, 1, 1);
            }
        }
        _ => {
            for ((_, a), one) in a.into_iter().zip(core::iter::repeat_n(1, 5000)) {
                *a = one;
            }
            b.into_iter().chain(c).for_each(|(_, x)| *x = 1);
        }
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Pair(u32, u32);

impl Pair {
    fn zip(&mut self, other: Self) -> &Self {
        self.1 = other.0;
        self
    }
}

/// The macro's check must accept a `zip` of another type, and must not move a reborrowed iterator.
#[dx_global]
fn other_zips(mut first: Pair, second: Pair, a: Split<u32>, b: Split<u32>) {
    let value = first.zip(second).1 + dx_global_idx!().x as u32;
    let pixels = &mut b.into_iter();
    for ((_, b), (_, a)) in pixels.zip(a) {
        (*a, *b) = (value, value);
    }
    assert!(pixels.next().is_none());
}

#[dx_global]
fn image_and_state(image: Split2<u32>, state: Split<u32>) {
    for ((_, pixel), (_, state)) in image.into_iter().zip(state) {
        *pixel = *state;
    }
}

#[dx_global]
fn image_and_array(image: Split2<u32>, array: NdSplit<u32, 2>) {
    for ((_, pixel), (_, state)) in image.into_iter().zip(array) {
        *pixel = *state;
    }
}

#[dx_global]
fn volume(nx: usize, ny: usize, out: Split<u32>) {
    let Dim3 { x, y, z } = dx_global_idx!();
    for (_, out) in out {
        *out = ((z * ny + y) * nx + x) as u32;
    }
}

#[dx_global]
fn plane_as_in_cuda(nx: usize, out: Split<u32>) {
    let x = dx_block_idx_x!() * dx_block_dim_x!() + dx_thread_idx_x!();
    let y = dx_block_idx_y!() * dx_block_dim_y!() + dx_thread_idx_y!();
    if let Some((_, out)) = out.into_iter().next() {
        *out = (y * nx + x) as u32;
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        unequal_splits_cannot_be_zipped,
        other_zips_are_left_alone,
        images_pair_with_their_own_shape,
        coordinates_are_no_index_of_a_split,
        a_launch_of_no_threads_writes_nothing,
    ];

    #[track_caller]
    fn assert_refused_zip(queue: &Queue, code: &str) {
        let panic = panic_of(queue);
        assert!(panic.to_string().contains("zipped together differ"), "{panic}");
        source!("together.rs").assert_at(&panic, code);
    }

    fn unequal_splits_cannot_be_zipped(queue: &Queue) -> Check {
        for spelling in 0..5 {
            for len in [1000, 900, 1001] {
                let [mut a, mut b, mut c] =
                    [queue.zeros(1000)?, queue.zeros(1000)?, queue.zeros(len)?];
                queue.launch(Launch::cover(1000), zip_three, (spelling, &mut a, &mut b, &mut c))?;
                if len != 1000 && spelling != 4 {
                    let zips = [
                        "zip(b.into_iter()",
                        "zip(c)",
                        "core::iter::zip(pairs",
                        "zip(c.into_iter()",
                    ];
                    assert_refused_zip(queue, zips[spelling as usize]);
                    continue;
                }
                for buffer in [a, b, c] {
                    same(&queue.download(&buffer)?, vec![1; buffer.len()]);
                }
            }
        }
        Ok(())
    }

    fn other_zips_are_left_alone(queue: &Queue) -> Check {
        let (mut a, mut b) = (queue.zeros(4)?, queue.zeros(4)?);
        queue.launch(
            Launch::new(1, (2, 2)),
            other_zips,
            (Pair(1, 2), Pair(30, 4), &mut a, &mut b),
        )?;
        assert_eq!([queue.download(&a)?, queue.download(&b)?], [[30, 31, 30, 31]; 2]);
        Ok(())
    }

    fn images_pair_with_their_own_shape(queue: &Queue) -> Check {
        let host = inputs::random(64 * 128);
        let (mut image, mut state) = (queue.zeros(host.len())?, queue.upload(&host)?);
        let launch = Launch::cover((128, 64));
        queue.launch(launch, image_and_state, (image.rows_mut(128), &mut state))?;
        assert_refused_zip(queue, "zip(state)");
        queue.launch(
            launch,
            image_and_array,
            (image.rows_mut(128), state.shaped_mut([128, 64])?),
        )?;
        assert_refused_zip(queue, "zip(array)");
        queue.launch(
            launch,
            image_and_array,
            (image.rows_mut(128), state.shaped_mut([64, 128])?),
        )?;
        same(&queue.download(&image)?, host);
        Ok(())
    }

    fn coordinates_are_no_index_of_a_split(queue: &Queue) -> Check {
        let mut out = queue.zeros(64 * 8 * 4)?;
        let refused = queue.launch(Launch::cover((64, 8, 4)), volume, (64, 8, &mut out));
        rejected(refused, ErrorKind::InvalidLaunch, "take an `NdSplit`");
        let refused = queue.launch(Launch::cover((64, 32)), plane_as_in_cuda, (64, &mut out));
        rejected(refused, ErrorKind::InvalidLaunch, "take an `NdSplit`");
        queue.launch(Launch::cover(out.len()), volume, (64, 8, &mut out))?;
        same(&queue.download(&out)?, 0..64 * 8 * 4);
        Ok(())
    }

    fn a_launch_of_no_threads_writes_nothing(queue: &Queue) -> Check {
        let (mut out, mut empty) = (queue.zeros(255)?, queue.zeros(0)?);
        let none = Launch::new(out.len() / 256, 256);
        let refuses = |result| drop(rejected::<()>(result, ErrorKind::InvalidLaunch, "no threads"));
        refuses(queue.launch(none, volume, (1, 1, &mut out)));
        refuses(queue.launch(none, image_and_state, (out.rows_mut(5), &mut empty)));
        refuses(queue.launch(none, image_and_array, (empty.rows_mut(5), out.shaped_mut([5, 51])?)));
        refuses(queue.recording().launch(none, volume, (1, 1, &mut out)));
        queue.launch(none, volume, (1, 1, &mut empty))?;
        queue.launch(none, image_and_state, (out.rows_mut(5).window(2..2, ..), &mut empty))?;
        queue.launch(Launch::auto(), volume, (1, 1, &mut empty))?;
        Ok(queue.wait()?)
    }
}
