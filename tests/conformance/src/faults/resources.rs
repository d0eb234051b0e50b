//! Kernels that need more of a thread's own memory than a large block has room for.

use dx_std::prelude::*;

/// 16 KiB that stay live across the call of `barrier`.
#[dx_device]
fn private_table(seed: u32, barrier: impl FnOnce() -> u32) -> u32 {
    let mut table = [0u32; 4096];
    let mut state = seed;
    for slot in &mut table {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        *slot = state;
    }
    (0..16).fold(barrier(), |hash, _| hash.rotate_left(7) ^ table[hash as usize % 4096])
}

// pocl/pocl#1525
#[dx_global]
fn large_private_array(x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    out[i].set(private_table(x[i], || {
        dx_syncthreads!();
        x[i ^ 1]
    }));
}

/// 128 values that all stay live through a loop.
#[dx_device]
fn churn(seed: u32, rounds: u32) -> u32 {
    let mut lanes = [0u32; 128];
    dx_unroll!(for i in 0..128 {
        lanes[i] = seed.wrapping_mul(2 * i as u32 + 1);
    });
    for round in 0..rounds {
        dx_unroll!(for i in 0..128 {
            lanes[i] = lanes[i].wrapping_mul(lanes[(i + 37) % 128] | 1).rotate_left(5) ^ round;
        });
    }
    let mut hash = 0u32;
    dx_unroll!(for i in 0..128 {
        hash = hash.rotate_left(1) ^ lanes[i];
    });
    hash
}

/// An NVIDIA block of 1024 threads has 64 registers for each.
#[dx_global]
fn many_registers(rounds: u32, values: Split<u32>) {
    for (_, value) in values {
        *value = churn(*value, rounds);
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![
        private_arrays_overflow_a_stack,
        private_arrays_in_blocks_that_dx_picks,
        registers_limit_the_block
    ];

    fn private_arrays(queue: &Queue, launch: Launch) -> Check {
        let (x, mut out) = (inputs::random(1024), queue.upload(&[UNTOUCHED; 1024])?);
        match queue.launch(launch, large_private_array, (&queue.upload(&x)?, &mut out)) {
            Err(error)
                if error.kind() == ErrorKind::Unsupported
                    && queue.device().backend() == Backend::OpenCl
                    && queue.device().is_gpu() =>
            {
                same(&queue.download(&out)?, [UNTOUCHED; 1024]);
                return Err(Stop::Refused(error));
            }
            launched => launched?,
        }
        same(&queue.download(&out)?, (0..1024).map(|i| private_table(x[i], || x[i ^ 1])));
        Ok(())
    }

    fn private_arrays_overflow_a_stack(queue: &Queue) -> Check {
        private_arrays(queue, Launch::new(1, 1024))
    }

    fn private_arrays_in_blocks_that_dx_picks(queue: &Queue) -> Check {
        private_arrays(queue, Launch::cover(1024))
    }

    fn registers_limit_the_block(queue: &Queue) -> Check {
        let x = inputs::random(2048);
        let mut values = queue.upload(&x)?;
        queue.launch(Launch::new(2, 1024), many_registers, (5, &mut values))?;
        same(&queue.download(&values)?, x.iter().map(|&seed| churn(seed, 5)));
        Ok(())
    }
}
