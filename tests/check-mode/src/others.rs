//! Kernels for the tests of reports and for the benchmark, whose parameters differ from a case's.

use dx_std::prelude::*;

/// An element whose size is not a power of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod)]
#[repr(C)]
pub struct Body {
    /// The field that [`pull`] changes.
    pub speed: [f32; 2],
    /// A field that [`pull`] leaves alone.
    pub mass: f32,
}

/// The parameters of [`pull`].
#[derive(DxParams)]
pub struct Springs<'a> {
    /// The indices of each spring's two bodies.
    pub ends: &'a [[u32; 2]],
    /// All the bodies.
    pub bodies: &'a [DxCell<Body>],
}

/// Races if two springs have a body in common.
#[dx_global]
pub fn pull(springs: Springs<'_>) {
    for &end in springs.ends.get(dx_global_idx_x!()).into_iter().flatten() {
        let cell = &springs.bodies[end as usize];
        cell.update(|body| Body { speed: body.speed.map(|speed| speed + 1.0), ..body });
    }
}

/// Copies `left` to `right`, where it races unless there is an element for each thread.
#[dx_global]
pub fn fold_over(left: &[DxCell<u8>], right: &[DxCell<u8>]) {
    let i = dx_global_idx_x!();
    right[i % right.len()].set(left[i].get());
}

/// Reverses each block's values through shared memory. Blocks from number `first_bad` on skip the
/// barrier. The kernel takes no cells, so check mode may run its blocks in parallel.
#[dx_global(block = 64)]
pub fn reverse(first_bad: usize, values: Split<u32>) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    for (_, value) in values {
        tile[t].set(*value);
        if dx_block_idx_x!() < first_bad {
            dx_syncthreads!();
        }
        *value = tile[63 - t].get();
    }
}

/// `y += a * x`, over cells.
#[dx_global]
pub fn saxpy(a: f32, x: &[f32], y: &[DxCell<f32>]) {
    let i = dx_global_idx_x!();
    if let Some(y) = y.get(i) {
        y.update(|y| y + a * x[i]);
    }
}

/// The opcodes of [`interpret`]. An instruction is an opcode and an operand.
pub mod op {
    /// Does nothing.
    pub const SKIP: u32 = 0;
    /// Reads the cell that the operand indexes.
    pub const READ: u32 = 1;
    /// Writes the cell that the operand indexes.
    pub const WRITE: u32 = 2;
    /// Waits at the barrier.
    pub const BARRIER: u32 = 3;
    /// Calls `warp::sync` with the operand as its mask.
    pub const SYNC: u32 = 4;
    /// Calls `warp::ballot` with the operand as its mask.
    pub const BALLOT: u32 = 5;
}

/// Each thread follows its own row of `program`.
#[dx_global]
pub fn interpret(program: &[[u32; 2]], cells: &[DxCell<u32>]) {
    let steps = program.len() / (dx_grid_dim_x!() * dx_block_dim_x!());
    for &[op, operand] in &program[dx_global_idx_x!() * steps..][..steps] {
        match op {
            op::READ => _ = cells[operand as usize].get(),
            op::WRITE => cells[operand as usize].set(1),
            op::BARRIER => dx_syncthreads!(),
            op::SYNC => warp::sync(operand),
            op::BALLOT => _ = warp::ballot(operand, true),
            _ => {}
        }
    }
}

/// Each thread sums `taps` cells of the first half, and writes one of the second.
#[dx_global]
pub fn filter(taps: usize, data: &[DxCell<u32>]) {
    let (i, half) = (dx_global_idx_x!(), data.len() / 2);
    let sum = (0..taps).fold(0u32, |sum, k| sum.wrapping_add(data[(i + k) & (half - 1)].get()));
    data[half + i].set(sum);
}

/// Each thread publishes a cell of its own.
#[dx_global]
pub fn fence_in_every_thread(data: &[DxCell<u32>], done: &[DxAtomic<u32>]) {
    data[dx_global_idx_x!()].set(1);
    dx_threadfence!();
    done[0].fetch_add(1);
}

/// A thread that reads the stride before thread 63 writes it gets zero, and loops for ever.
#[dx_global]
pub fn endless_after_a_fault(data: &[DxCell<u32>]) {
    let (stride, t) = (&dx_shared!([usize; 1])[0], dx_thread_idx_x!());
    if t == 63 {
        stride.set(64);
    }
    let (stride, mut i) = (stride.get(), t);
    while i < data.len() {
        data[i].set(1);
        i += stride;
    }
}

/// Threads read windows of cells, and the last of all writes one that the first 16 have read.
#[dx_global]
pub fn late_writer(data: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    match data.get(i..i + 16) {
        Some(window) => assert!(window.iter().all(|cell| cell.get() == 0)),
        None if i + 1 == data.len() => data[15].set(1),
        None => {}
    }
}
