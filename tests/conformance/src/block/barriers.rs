//! A barrier waits for every thread that is still running, wherever that thread waits.

use dx_std::prelude::*;

/// Each thread takes part in as many rounds as `rounds` gives it, and then returns.
#[dx_global]
fn drop_out(rounds: &[u32], out: &[DxCell<u32>]) {
    let (tile, t, i) = (dx_shared!([u32; 1024]), dx_thread_idx_x!(), dx_global_idx_x!());
    tile[t].set(i as u32);
    for _ in 0..rounds[i] {
        dx_syncthreads!();
        let next = tile[(t + 1) % dx_block_dim_x!()].get();
        dx_syncthreads!();
        tile[t].update(|own| own.wrapping_mul(3).wrapping_add(next));
    }
    out[i].set(tile[t].get());
}

#[dx_global(block = 64)]
fn meet_at_different_barriers(sides: &[u32], out: &[DxCell<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    if sides[t] == 0 {
        tile[t].set(t as u32 * 3);
        dx_syncthreads!();
        out[t].set(tile[63 - t].get());
    } else {
        tile[t].set(sides[t] + 1000);
        dx_syncthreads!();
        out[t].set(tile[(t + 1) % 64].get() ^ 0xffff);
    }
}

/// A prefix sum in global memory, in which each block takes its own number of steps.
#[dx_global(block = 64)]
fn scan_in_place(values: &[DxCell<u32>]) {
    let (block, t) = (dx_block_idx_x!(), dx_thread_idx_x!());
    let values = &values[block * 64..][..64];
    for step in 0..block {
        let before = t.checked_sub(1 << step).map_or(0, |from| values[from].get());
        dx_syncthreads!();
        values[t].update(|own| own.wrapping_add(before));
        dx_syncthreads!();
    }
}

#[dx_global(block = 128)]
fn bitonic_sort(values: &[DxCell<u32>], len: usize) {
    let (tile, t, i) = (dx_shared!([u32; 128]), dx_thread_idx_x!(), dx_global_idx_x!());
    tile[t].set(values[i].get());
    let mut run = 2;
    while run <= len {
        let mut gap = run / 2;
        while gap > 0 {
            dx_syncthreads!();
            if t & gap == 0 {
                let (low, high) = (tile[t].get(), tile[t | gap].get());
                if (low > high) == (t & run == 0) {
                    tile[t].set(high);
                    tile[t | gap].set(low);
                }
            }
            gap /= 2;
        }
        run *= 2;
    }
    dx_syncthreads!();
    values[i].set(tile[t].get());
}

#[dx_global(block = (8, 8))]
fn multiply_tiles(n: usize, a: &[f32], b: &[f32], c: &[DxCell<f32>]) {
    let (left, right) = (dx_shared!([[f32; 8]; 8]), dx_shared!([[f32; 8]; 8]));
    let (Dim3 { x, y, .. }, Dim3 { x: column, y: row, .. }) = (dx_thread_idx!(), dx_global_idx!());
    let mut sum = 0.0;
    for k in (0..n).step_by(8) {
        left[y][x].set(if row < n && k + x < n { a[row * n + k + x] } else { 0.0 });
        right[y][x].set(if k + y < n && column < n { b[(k + y) * n + column] } else { 0.0 });
        dx_syncthreads!();
        dx_unroll!(for j in 0..8 {
            sum = math::mul_add(left[y][j].get(), right[j][x].get(), sum);
        });
        dx_syncthreads!();
    }
    if row < n && column < n {
        c[row * n + column].set(sum);
    }
}

#[dx_global(block = 64)]
fn two_hundred_barriers(out: Split<u32>) {
    let (tile, t) = (dx_shared!([[u32; 64]; 2]), dx_thread_idx_x!());
    let mut value = t as u32;
    dx_unroll!(for stage in 0..200 {
        tile[stage % 2][t].set(value);
        dx_syncthreads!();
        value = value.wrapping_mul(3).rotate_left(7) ^ tile[stage % 2][(t + stage) % 64].get();
    });
    out.into_iter().for_each(|(_, out)| *out = value);
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        returned_threads_count_as_arrived,
        smallest_and_largest_blocks,
        different_barriers_meet,
        global_memory_is_ordered,
        nested_loops,
        tiled_matrix_product,
        two_hundred,
    ];

    fn rounds(queue: &Queue, threads: usize, rounds: impl Fn(usize) -> u32) -> Check {
        let rounds: Vec<u32> = (0..2 * threads).map(rounds).collect();
        let mut out = queue.zeros(rounds.len())?;
        queue.launch(Launch::new(2, threads), drop_out, (&queue.upload(&rounds)?, &mut out))?;
        let mut want: Vec<u32> = (0..rounds.len() as u32).collect();
        for round in 0..*rounds.iter().max().unwrap() {
            let old = want.clone();
            for i in (0..old.len()).filter(|&i| round < rounds[i]) {
                want[i] =
                    old[i].wrapping_mul(3).wrapping_add(old[i - i % threads + (i + 1) % threads]);
            }
        }
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn returned_threads_count_as_arrived(queue: &Queue) -> Check {
        let random = inputs::random(200);
        rounds(queue, 100, |i| random[i] % 7)?;
        rounds(queue, 100, |i| if i % 100 == 0 { 0 } else { 3 })?;
        rounds(queue, 100, |i| if i % 100 == 0 { 3 } else { 0 })?;
        rounds(queue, 100, |i| (i % 100 / 32) as u32)
    }

    fn smallest_and_largest_blocks(queue: &Queue) -> Check {
        rounds(queue, 1, |_| 3)?;
        rounds(queue, 1024, |i| 2 + i as u32 % 3)
    }

    fn different_barriers_meet(queue: &Queue) -> Check {
        let random = inputs::random(64);
        for sides in [
            random.iter().map(|word| word % 3).collect::<Vec<_>>(),
            (0..64).map(|t| t / 32).collect(),
        ] {
            let mut out = queue.zeros(64)?;
            queue.launch(
                Launch::new(1, 64),
                meet_at_different_barriers,
                (&queue.upload(&sides)?, &mut out),
            )?;
            let tile = |t: usize| if sides[t] == 0 { t as u32 * 3 } else { sides[t] + 1000 };
            let want = (0..64)
                .map(|t| if sides[t] == 0 { tile(63 - t) } else { tile((t + 1) % 64) ^ 0xffff });
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    fn global_memory_is_ordered(queue: &Queue) -> Check {
        let x = inputs::random(7 * 64);
        let mut values = queue.upload(&x)?;
        queue.launch(Launch::new(7, 64), scan_in_place, (&mut values,))?;
        let want = (0..x.len()).map(|i| {
            let reach = x[i - i % 64..=i].iter().rev().take(1 << (i / 64));
            reach.fold(0u32, |sum, &value| sum.wrapping_add(value))
        });
        same(&queue.download(&values)?, want);
        Ok(())
    }

    fn nested_loops(queue: &Queue) -> Check {
        let mut x = inputs::random(384);
        let mut values = queue.upload(&x)?;
        queue.launch(Launch::new(3, 128), bitonic_sort, (&mut values, 128))?;
        x.chunks_mut(128).for_each(<[u32]>::sort);
        same(&queue.download(&values)?, x);
        Ok(())
    }

    fn tiled_matrix_product(queue: &Queue) -> Check {
        let (n, mut rng) = (21, inputs::rng());
        let [a, b] = [(); 2].map(|()| (0..n * n).map(|_| rng.f32() - 0.5).collect::<Vec<_>>());
        let mut c = queue.zeros(n * n)?;
        queue.launch(
            Launch::cover((n, n)),
            multiply_tiles,
            (n, &queue.upload(&a)?, &queue.upload(&b)?, &mut c),
        )?;
        let dot =
            |i: usize| (0..n).fold(0.0, |sum, k| a[i - i % n + k].mul_add(b[k * n + i % n], sum));
        same(&queue.download(&c)?, (0..n * n).map(dot));
        Ok(())
    }

    fn two_hundred(queue: &Queue) -> Check {
        let mut out = queue.zeros(64)?;
        queue.launch(Launch::new(1, 64), two_hundred_barriers, (&mut out,))?;
        let mut want: Vec<u32> = (0..64).collect();
        for stage in 0..200 {
            want = (0..64)
                .map(|t| want[t].wrapping_mul(3).rotate_left(7) ^ want[(t + stage) % 64])
                .collect();
        }
        same(&queue.download(&out)?, want);
        Ok(())
    }
}
