//! Every way to have shared memory, and the barriers that vote.

use core::mem::MaybeUninit;
use core::ptr::addr_of_mut;
use core::sync::atomic::Ordering::Relaxed;

use cuda_std::atomic::AtomicF32;
use cuda_std::{address_space, gpu_only, kernel, mem, shared, shared_array, thread};

const THREADS: usize = 48;

#[address_space(shared)]
static mut OUTSIDE: [MaybeUninit<u32>; THREADS] = [MaybeUninit::uninit(); THREADS];

#[address_space(constant)]
static SQUARES: [u32; 4] = [0, 1, 4, 9];

/// No macro sees this function, so its static is a real one.
#[inline(never)]
fn through_a_plain_function(t: usize, value: u32) -> u32 {
    #[address_space(shared)]
    static mut SLOTS: [u32; THREADS] = [0; THREADS];
    // SAFETY: each thread writes its own slot, and reads after the barrier.
    unsafe {
        SLOTS[t] = value;
        thread::sync_threads();
        // One pointer that leads to shared or to constant memory.
        let from = if value & 1 == 0 { &raw const SLOTS[0] } else { SQUARES.as_ptr() };
        SLOTS[(t + 5) % THREADS] ^ from.add(t % 4).read()
    }
}

#[gpu_only]
fn through_a_marked_function(t: usize, value: u32) -> u32 {
    #[address_space(shared)]
    static mut SLOTS: [u32; THREADS] = [0; THREADS];
    fn steps() -> usize {
        // An ordinary static that shadows a shared one, which the macro must leave alone.
        static SLOTS: [usize; 1] = [6];
        SLOTS[0]
    }
    let (by_macro, by_operator) = (core::ptr::addr_of_mut!(SLOTS), &raw const SLOTS);
    // SAFETY: each thread writes its own slot, and reads after the barrier.
    unsafe {
        by_macro.cast::<u32>().add(t).write(value);
        thread::sync_threads();
        (*by_operator)[(t + steps()) % THREADS]
    }
}

#[kernel]
unsafe fn rotations(x: &[u32], out: *mut [u32; 12]) {
    #[address_space(shared)]
    static mut TILE: [MaybeUninit<u32>; THREADS] = [MaybeUninit::uninit(); THREADS];
    #[cfg_attr(target_os = "cuda", address_space(shared))]
    static mut FIRST: u64 = 0;
    #[address_space(shared)]
    static SUM: AtomicF32 = AtomicF32::new(0.0);
    let (array, sized) = (shared_array![u32; THREADS], shared::dynamic_shared_mem::<u32>());

    let (t, i) = (thread::thread_idx_x() as usize, thread::index_1d() as usize);
    let after = |steps: usize| (t + steps) % THREADS;
    // SAFETY: each thread writes its own elements, and reads others' after a barrier.
    unsafe {
        TILE[t].write(x[i]);
        addr_of_mut!(OUTSIDE).cast::<u32>().add(t).write(!x[i]);
        *array.add(t) = x[i] >> 1;
        *sized.add(t) = x[i] >> 2;
        if t == 0 {
            FIRST = x[i].into();
            SUM.store(0.0, Relaxed);
        }
        thread::sync_threads();
        SUM.fetch_add((x[i] % 100) as f32, Relaxed);
        let odd = thread::sync_threads_count(x[i] & 1);
        *out.add(i) = [
            TILE[after(1)].assume_init(),
            OUTSIDE[after(2)].assume_init(),
            *array.add(after(3)),
            *sized.add(after(4)),
            through_a_plain_function(t, x[i]),
            through_a_marked_function(t, x[i]),
            FIRST as u32,
            SUM.load(Relaxed) as u32,
            mem::dynamic_smem_size(),
            odd,
            thread::sync_threads_and(x[i] % 64),
            thread::sync_threads_or(u32::from(x[i].is_multiple_of(61)) << 9),
        ];
    }
}

#[dx_std::prelude::dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![each_block_has_its_own];

    /// There are enough blocks for every core, and two queues launch at once.
    fn each_block_has_its_own(queue: &Queue) -> Check {
        std::thread::scope(|scope| {
            let other = scope.spawn(|| rotate(&queue.device().queue()?));
            rotate(queue).and(other.join().unwrap())
        })
    }

    fn rotate(queue: &Queue) -> Check {
        let x = inputs::random(300 * THREADS);
        let mut out = queue.zeros::<[u32; 12]>(x.len())?;
        let launch = Launch::new(300, THREADS).shared::<u32>(THREADS);
        // SAFETY: the blocks have the size of the arrays, and `out` has a row for each thread.
        unsafe { queue.launch_unsafe(launch, rotations, (&queue.upload(&x)?, &mut out))? };
        let want = x.chunks(THREADS).flat_map(|block| {
            (0..THREADS).map(move |t| {
                let after = |steps: usize| block[(t + steps) % THREADS];
                let picked = if block[t] & 1 == 0 { block[t % 4] } else { (t as u32 % 4).pow(2) };
                [
                    after(1),
                    !after(2),
                    after(3) >> 1,
                    after(4) >> 2,
                    after(5) ^ picked,
                    after(6),
                    block[0],
                    block.iter().map(|x| x % 100).sum(),
                    4 * THREADS as u32,
                    block.iter().map(|x| x & 1).sum(),
                    block.iter().all(|x| x % 64 != 0).into(),
                    block.iter().any(|x| x % 61 == 0).into(),
                ]
            })
        });
        same(&queue.download(&out)?, want);
        Ok(())
    }
}
