//! Barriers and shuffles that a compiler copied, moved or jumped past.

use dx_std::prelude::*;

#[inline(never)]
fn wait_in_a_helper() {
    dx_syncthreads!();
}

// rust-lang/rust#137086. Each thread stores its neighbour's value, so a copied barrier shows.
#[dx_global(block = 64, IN_HELPER = [false, true])]
fn guarded_copy<const IN_HELPER: bool>(n: usize, x: &[u32], out: &[DxCell<u32>]) {
    let (tile, t, i) = (dx_shared!([u32; 64]), dx_thread_idx_x!(), dx_global_idx_x!());
    if i < n {
        tile[t].set(x[i]);
    }
    if IN_HELPER {
        wait_in_a_helper()
    } else {
        dx_syncthreads!()
    }
    if i < n {
        out[i ^ 1].set(tile[t ^ 1].get());
    }
}

// NVlabs/cuda-oxide#229
#[dx_global(block = 64)]
fn guarded_shuffle(x: &[u32], out: &[DxCell<u32>]) {
    let t = dx_thread_idx_x!();
    let value = if t.is_multiple_of(3) { x[t] } else { t as u32 };
    let other = warp::shuffle_xor(warp::ALL, value, 1);
    if t.is_multiple_of(3) {
        out[t].set(other);
    }
}

// JuliaGPU/CUDA.jl#1746, JuliaGPU/KernelAbstractions.jl#262
#[inline(never)]
fn halving_sum(tile: &[DxCell<u32>], own: u32) -> (u32, u32) {
    let t = dx_thread_idx_x!();
    let (mut live, mut width) = (own, tile.len());
    tile[t].set(own);
    while width > 1 {
        width /= 2;
        dx_syncthreads!();
        if t < width {
            tile[t].set(tile[t].get() + tile[t + width].get());
        }
        live += width as u32;
    }
    dx_syncthreads!();
    (tile[0].get(), live)
}

#[dx_global]
fn checked_reduction(x: &[u32], out: Split<[u32; 2]>) {
    let result = halving_sum(dx_shared!([u32]), x[dx_global_idx_x!()]);
    out.into_iter().for_each(|(_, out)| *out = result.into());
}

// tracel-ai/cubecl#1575
#[dx_global(block = 64)]
fn own_block_number(out: Split<usize>) {
    let (tile, t) = (dx_shared!([usize; 64]), dx_thread_idx_x!());
    tile[t].set(dx_block_idx_x!());
    dx_syncthreads!();
    out.into_iter().for_each(|(_, out)| *out = tile[(t + 1) % 64].get());
}

// pocl/pocl#2156 and #2113
#[dx_global(block = 64)]
fn check_then_wait(index: usize, x: &[u32], out: &[DxCell<u32>]) {
    let t = dx_thread_idx_x!();
    let extra = if t == 3 { x[index] } else { 0 };
    dx_syncthreads!();
    out[t].set(t as u32 % 5 + extra);
}

/// Runs a script that is the same for all threads, with `mix` wherever they exchange values.
#[dx_device]
fn follow(script: &[u32], mut mix: impl FnMut(u32)) {
    let mut state = 0;
    'script: for &word in script {
        'word: for shift in [0, 8, 16, 24] {
            loop {
                state = match (state, word >> shift & 7) {
                    (0, 0) => continue 'script,
                    (0, step) => {
                        mix(step);
                        1 + step % 3
                    }
                    (1, 3) => {
                        mix(10);
                        state = 2;
                        continue 'word;
                    }
                    (1 | 2, 7) if word % 5 == 0 => break 'script,
                    (1, _) => 3,
                    (2, _) => {
                        mix(20);
                        state = 0;
                        break 'word;
                    }
                    _ => break,
                };
            }
            state = 0;
            mix(30);
        }
    }
    mix(state);
}

// pocl/pocl#893
#[dx_global(block = 64)]
fn state_machine(script: &[u32], out: Split<u32>) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    let mut value = t as u32;
    follow(script, |step| {
        tile[t].set(value);
        dx_syncthreads!();
        value = value.rotate_left(3).wrapping_add(tile[(t + step as usize) % 64].get());
        dx_syncthreads!();
    });
    out.into_iter().for_each(|(_, out)| *out = value);
}

// pocl/pocl#205. A build that takes minutes trips the watchdog.
#[dx_global(block = 64)]
fn checked_stages(x: &[u32], out: Split<u32>) {
    let (tile, t) = (dx_shared!([[u32; 64]; 2]), dx_thread_idx_x!());
    let mut value = t as u32;
    dx_unroll!(for stage in 0..32 {
        tile[stage % 2][t].set(x[value as usize] + stage as u32);
        dx_syncthreads!();
        value = tile[stage % 2][(t + 1) % 64].get();
    });
    out.into_iter().for_each(|(_, out)| *out = value);
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        barrier_copied_into_branches,
        shuffle_moved_across_a_branch,
        reduction_with_untaken_checks_and_a_live_local,
        blocks_see_each_others_shared_memory,
        bounds_check_jumps_past_a_barrier,
        untaken_panic_spoils_thread_ids,
        state_machine_around_barriers,
        many_checked_stages,
    ];

    fn barrier_copied_into_branches(queue: &Queue) -> Check {
        let x = inputs::random(100);
        for kernel in [Kernel::of(guarded_copy::<false>), Kernel::of(guarded_copy::<true>)] {
            let mut out = queue.upload(&[UNTOUCHED; 128])?;
            queue.launch(Launch::new(2, 64), kernel, (100, &queue.upload(&x)?, &mut out))?;
            same(&queue.download(&out)?, [&x[..], &[UNTOUCHED; 28]].concat());
        }
        Ok(())
    }

    fn shuffle_moved_across_a_branch(queue: &Queue) -> Check {
        let mut out = queue.upload(&[UNTOUCHED; 64])?;
        queue.launch(
            Launch::new(1, 64),
            guarded_shuffle,
            (&queue.upload(&inputs::random(64))?, &mut out),
        )?;
        same(&queue.download(&out)?, (0..64).map(|t| if t % 3 == 0 { t ^ 1 } else { UNTOUCHED }));
        Ok(())
    }

    fn reduction_with_untaken_checks_and_a_live_local(queue: &Queue) -> Check {
        let x: Vec<u32> = inputs::random(1024).iter().map(|word| word >> 10).collect();
        let mut out = queue.zeros(1024)?;
        queue.launch(
            Launch::new(4, 256).shared::<u32>(256),
            checked_reduction,
            (&queue.upload(&x)?, &mut out),
        )?;
        let want =
            x.chunks(256).flat_map(|block| block.iter().map(|own| [block.iter().sum(), own + 255]));
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn blocks_see_each_others_shared_memory(queue: &Queue) -> Check {
        let mut out = queue.zeros(64 * 64)?;
        queue.launch(Launch::new(64, 64), own_block_number, (&mut out,))?;
        same(&queue.download(&out)?, (0..64 * 64).map(|i| i / 64));
        Ok(())
    }

    fn bounds_check_jumps_past_a_barrier(queue: &Queue) -> Check {
        let mut out = queue.upload(&[UNTOUCHED; 70])?;
        queue.launch(Launch::new(1, 64), check_then_wait, (4, &queue.zeros(4)?, &mut out))?;
        let panic = panic_of(queue);
        source!("barriers.rs").assert_at(&panic, "x[index]");
        assert_eq!(panic.thread.x, 3);
        same(
            &queue.download(&out)?,
            (0..70).map(|t| if t == 3 || t >= 64 { UNTOUCHED } else { t % 5 }),
        );
        Ok(())
    }

    fn untaken_panic_spoils_thread_ids(queue: &Queue) -> Check {
        let mut out = queue.zeros(64)?;
        queue.launch(Launch::new(1, 64), check_then_wait, (3, &queue.zeros(4)?, &mut out))?;
        same(&queue.download(&out)?, (0..64).map(|t| t % 5));
        Ok(())
    }

    fn state_machine_around_barriers(queue: &Queue) -> Check {
        for script in inputs::random(120).chunks(6) {
            let mut out = queue.zeros(64)?;
            queue.launch(Launch::new(1, 64), state_machine, (&queue.upload(script)?, &mut out))?;
            let mut want: Vec<u32> = (0..64).collect();
            follow(script, |step| {
                want = (0..64)
                    .map(|t| want[t].rotate_left(3).wrapping_add(want[(t + step as usize) % 64]))
                    .collect();
            });
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    fn many_checked_stages(queue: &Queue) -> Check {
        let x: Vec<u32> = inputs::random(1032).iter().map(|word| word % 1000).collect();
        let mut out = queue.zeros(64)?;
        queue.launch(Launch::new(1, 64), checked_stages, (&queue.upload(&x)?, &mut out))?;
        let mut want: Vec<u32> = (0..64).collect();
        for stage in 0..32 {
            want = (0..64).map(|t| x[want[(t + 1) % 64] as usize] + stage).collect();
        }
        same(&queue.download(&out)?, want);
        Ok(())
    }
}
