//! Short counted loops, at every trip count. The elements of `x` are indices into `table`.

#![allow(clippy::needless_range_loop, reason = "the indices are under test")]

use dx_std::prelude::*;

use super::model::this_thread;

/// Each thread has this many elements of the output.
const ROW: usize = 8;

type Job<'a> = super::model::Job<'a, u32, ROW>;

/// The variables that a counted loop updates.
struct Tally {
    best: u32,
    second: u32,
    position: usize,
    hash: u32,
}

impl Tally {
    const NEW: Self = Self { best: 0, second: 0, position: usize::MAX, hash: 1 };

    /// Every call changes `hash`, so a lost, repeated or reordered iteration shows.
    #[inline(always)]
    fn add(&mut self, k: usize, value: u32) {
        if value > self.best {
            (self.second, self.best, self.position) = (self.best, value, k);
        } else if value > self.second {
            self.second = value;
            self.hash ^= self.best;
        } else if value % 4 == 1 {
            (self.best, self.second) = (self.second, self.best / 2);
        }
        self.hash = self.hash.wrapping_mul(31).wrapping_add(value);
    }

    #[inline(always)]
    fn store(&self, out: &[DxCell<u32>]) {
        out[0].set(self.best);
        out[1].set(self.second);
        out[2].set(self.position as u32);
        out[3].set(self.hash);
    }
}

#[dx_device]
fn counted_forms(Job { side, i, form, count, x, table, out }: Job) {
    let (x, table, mut tally) = (side.slice(x), side.slice(table), Tally::NEW);
    match form {
        0 => (0..count).for_each(|k| tally.add(k, x[i + k])),
        1 => {
            for k in 0..count {
                tally.add(k, table[x[i + k] as usize]);
                out[4].set(tally.hash);
            }
        }
        2 => (1..=count).rev().for_each(|k| tally.add(k, x[i + k - 1])),
        // Each lane has its own trip count, and only one arm gathers.
        3 => {
            for k in 0..(count + i) % 41 {
                let value = x[i / 2 + k];
                if value % 2 == 1 {
                    tally.add(k, table[value as usize]);
                } else if value > tally.second {
                    (tally.second, tally.position) = (value, k);
                }
            }
        }
        // The inner loops have a varying trip count and a constant one.
        4 => {
            for row in 0..count % 7 {
                for column in row..count / 4 {
                    tally.add(column, x[i + row * 5 + column]);
                }
                for k in 0..3 {
                    tally.add(row, x[row + k]);
                }
            }
        }
        // The counter has 32 bits, and the loop may end early.
        _ => {
            for k in (0..count as u32).step_by(3) {
                let value = x[i + k as usize];
                if value % 16 == 0 {
                    break;
                } else if value % 4 == 0 {
                    continue;
                }
                tally.add(k as usize, value);
            }
        }
    }
    tally.store(out);
}

#[dx_global(block = 64)]
fn counted(form: u32, count: usize, x: &[u32], table: &[u32], out: &[DxCell<u32>]) {
    counted_forms(Job::new(this_thread(), form, count, [x, table], out));
}

#[dx_device]
fn chained_forms(Job { side, i, form, count, x, table, out }: Job) {
    let (row, table) = (side.slice(x).part(i..i + count), side.slice(table));
    let mut tally = Tally::NEW;
    match form {
        0 => {
            for (k, (&a, &b)) in row.iter().zip(&x[..i % 41]).enumerate() {
                tally.add(k, a ^ b);
            }
        }
        1 => {
            for (k, &id) in row.iter().enumerate().rev() {
                tally.add(k, table[id as usize]);
                out[4].set(tally.hash);
            }
        }
        2 => {
            for (k, window) in row.windows(3).enumerate() {
                tally.add(k, if window[0] < window[2] { window[1] } else { window[0] });
            }
        }
        3 => {
            for (k, chunk) in row.chunks(i % 5 + 1).enumerate() {
                chunk.iter().rev().for_each(|&value| tally.add(k, value));
                tally.hash ^= chunk.len() as u32;
            }
        }
        4 => {
            let chunks = row.chunks_exact(4);
            chunks.remainder().iter().for_each(|&value| tally.add(0, value));
            for (chunk, &weight) in chunks.zip(table.iter().rev()) {
                tally.add(chunk[0] as usize, chunk[3].wrapping_mul(weight));
            }
        }
        _ => {
            for (&a, &b) in row.iter().rev().zip(row.iter().skip(1)) {
                tally.add(a as usize, b);
            }
        }
    }
    tally.store(out);
}

#[dx_global(block = 64)]
fn chained(form: u32, count: usize, x: &[u32], table: &[u32], out: &[DxCell<u32>]) {
    chained_forms(Job::new(this_thread(), form, count, [x, table], out));
}

/// LLVM finds no trip count for these loops. Their step may differ between threads.
#[dx_device]
fn stepped_forms(Job { side, i, form, count, x, table, out }: Job) {
    let (x, table, mut tally) = (side.slice(x), side.slice(table), Tally::NEW);
    let (step, len) = (i % 4 + 1, count as i32);
    match form {
        0 => {
            for k in (-len..=len).step_by(2) {
                tally.add(k as usize, x[i + k.unsigned_abs() as usize]);
            }
        }
        1 => {
            let first = i32::MAX - len - i as i32 % 2;
            for k in (first..=first + len).step_by(step) {
                tally.add(k as usize, x[i + (k - first) as usize]);
            }
        }
        2 => {
            for k in (0..=count).rev().step_by(step).filter(|&k| k != i % 8) {
                tally.add(k, x[i + k]);
            }
        }
        // The counter wraps past its limit a few times before it stops.
        3 => {
            let (mut k, limit) = (i as u32, u32::MAX - (1 << 27));
            while k < limit {
                tally.add(k as usize, table[(k >> 26) as usize]);
                k = k.wrapping_add((1 << 28) + (count as u32 + 1) * 1_000_003);
            }
        }
        4 => {
            for (k, &value) in x.iter().enumerate().skip(i).step_by(step).take(count) {
                tally.add(k, value);
            }
        }
        5 => {
            let mut k = 0;
            while k + 3 < count {
                tally.add(k, x[i + k] ^ x[i + k + 3]);
                k += 4;
            }
        }
        6 => {
            for (k, row) in x.part(i..i + count).chunks(3).enumerate() {
                tally.add(k, side.slice(row)[i % 2]);
            }
        }
        _ => {
            for k in -len..len {
                let wrapped = (i as i32 + k).rem_euclid(len + 58);
                tally.add(
                    k as usize,
                    table[wrapped as usize] ^ x[(k / (len + 1) + i as i32) as usize],
                );
            }
        }
    }
    tally.store(out);
}

#[dx_global(block = 64)]
fn stepped(form: u32, count: usize, x: &[u32], table: &[u32], out: &[DxCell<u32>]) {
    stepped_forms(Job::new(this_thread(), form, count, [x, table], out));
}

/// Each round uses less of its array than the last, and must find zeros where that one has written.
#[dx_device]
fn partly_used_forms(Job { side, i, form, count, x, out, .. }: Job) {
    let (x, mut tally) = (side.slice(x), Tally::NEW);
    for round in 0..count % 4 + 1 {
        let used = (count + i % 3) >> round;
        if form == 0 {
            let mut values = [0; 48];
            for k in 0..used {
                values[k] = x[i + k] | 1;
            }
            for k in 0..used + i % 7 {
                tally.add(k, values[k]);
            }
        } else {
            let mut quads = [[0; 4]; 48];
            quads[..used / 4].copy_from_slice(x.part(0..used).as_chunks().0);
            quads[used][i % 4] = 7;
            for k in (0..used / 2).rev() {
                tally.add(k, quads[k][1] ^ quads[2 * k + 2][i % 4]);
            }
            tally.add(0, quads[i % 48][0]);
        }
    }
    tally.store(out);
}

#[dx_global(block = 64)]
fn partly_used(form: u32, count: usize, x: &[u32], table: &[u32], out: &[DxCell<u32>]) {
    partly_used_forms(Job::new(this_thread(), form, count, [x, table], out));
}

/// Neither what a thread passes to `exchange` nor whether it panics depends on what it gets back.
#[dx_device]
fn exchanging_forms(job: Job, mut exchange: impl FnMut(u32) -> u32) {
    let Job { side, i, form, count, x, table, out } = job;
    let (x, table, mut tally) = (side.slice(x), side.slice(table), Tally::NEW);
    if form == 0 {
        for k in 0..count {
            tally.add(k, exchange(table[x[i + k] as usize]));
            out[4].set(tally.hash);
        }
    } else {
        for (k, &value) in x.part(i..i + count).iter().enumerate().rev() {
            tally.add(k, exchange(if value % 2 == 1 { value } else { k as u32 }));
        }
    }
    tally.store(out);
}

#[dx_global(block = 64)]
fn with_barriers(form: u32, count: usize, x: &[u32], table: &[u32], out: &[DxCell<u32>]) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    tile[t].set(0);
    exchanging_forms(Job::new(this_thread(), form, count, [x, table], out), |value| {
        tile[t].set(value);
        dx_syncthreads!();
        let other = tile[t ^ 33].get();
        dx_syncthreads!();
        other
    });
}

#[dx_global(block = 64)]
fn with_warp_sums(form: u32, count: usize, x: &[u32], table: &[u32], out: &[DxCell<u32>]) {
    exchanging_forms(Job::new(this_thread(), form, count, [x, table], out), |value| {
        warp::reduce(warp::ALL, value, u32::wrapping_add)
    });
}

#[dx_host]
mod check {
    use std::cell::RefCell;

    use super::*;
    use crate::harness::*;
    use crate::specialisation::model::{Model, Side, THREADS, launch};

    cases![
        every_trip_count,
        trip_counts_with_steps,
        arrays_that_are_partly_used,
        trip_counts_with_barriers,
        trip_counts_with_warp_sums
    ];

    #[derive(Clone, Copy, Debug)]
    enum Shape {
        Counted,
        Chained,
        Stepped,
        PartlyUsed,
        WithBarriers,
        WithWarpSums,
    }

    /// Runs the threads twice: first to learn what each passes to `exchange`, and then to give each
    /// what `answer` makes of those lists for a thread and the number of its call.
    fn model_exchanges(
        before: &[u32],
        body: impl Fn(usize, &[DxCell<u32>], &mut dyn FnMut(u32) -> u32),
        answer: impl Fn(&[Vec<u32>], usize, usize) -> u32,
    ) -> Model<u32> {
        let passed = RefCell::new(vec![Vec::new(); THREADS]);
        Model::new(before, |i, out| {
            body(i, out, &mut |value| {
                passed.borrow_mut()[i].push(value);
                0
            });
        });
        let passed = passed.into_inner();
        Model::new(before, |i, out| {
            let mut calls = 0;
            body(i, out, &mut |_| {
                calls += 1;
                answer(&passed, i, calls - 1)
            });
        })
    }

    /// A thread that has panicked leaves its last value in shared memory.
    fn partners_value(passed: &[Vec<u32>], i: usize, call: usize) -> u32 {
        let values = &passed[i ^ 33];
        values.get(call).or(values.last()).copied().unwrap_or(0)
    }

    /// A lane that has panicked takes no part.
    fn warps_sum(passed: &[Vec<u32>], i: usize, call: usize) -> u32 {
        let values = passed[i / 32 * 32..][..32].iter().filter_map(|values| values.get(call));
        values.fold(0, |sum, &value| sum.wrapping_add(value))
    }

    /// Every trip count runs with good inputs. Every third also runs with a bad index in `x`, which
    /// each thread meets in another iteration, and with an `x` too short for the last three.
    fn run_forms(queue: &Queue, shape: Shape, forms: u32) -> Check {
        const TABLE: usize = 97;
        let (mut rng, before) = (inputs::rng(), vec![UNTOUCHED; THREADS * ROW]);
        let all = inputs::random(2 * TABLE);
        let (buffer, table) = (queue.upload(&all)?, &all[..TABLE]);
        let good = (0..=40).map(|count| (count, false));
        for (count, is_bad) in good.chain((1..=40).step_by(3).map(|count| (count, true))) {
            let mut x = Vec::from_iter((0..THREADS + 40).map(|_| rng.u32(..TABLE as u32)));
            let mut len = x.len();
            if is_bad {
                (x[70], len) = ([TABLE as u32, u32::MAX][count % 2], THREADS + count - 4);
            }
            let ids = queue.upload(&x)?;
            for form in 0..forms {
                let mut out = queue.upload(&before)?;
                let arguments = (form, count, ids.view(..len)?, buffer.view(..TABLE)?, &mut out);
                match shape {
                    Shape::Counted => queue.launch(launch(), counted, arguments)?,
                    Shape::Chained => queue.launch(launch(), chained, arguments)?,
                    Shape::Stepped => queue.launch(launch(), stepped, arguments)?,
                    Shape::PartlyUsed => queue.launch(launch(), partly_used, arguments)?,
                    Shape::WithBarriers => queue.launch(launch(), with_barriers, arguments)?,
                    Shape::WithWarpSums => queue.launch(launch(), with_warp_sums, arguments)?,
                }
                let body = |i, out: &[DxCell<u32>], exchange: &mut dyn FnMut(u32) -> u32| {
                    let job = Job::new((Side::Host, i), form, count, [&x[..len], table], out);
                    match shape {
                        Shape::Counted => counted_forms(job),
                        Shape::Chained => chained_forms(job),
                        Shape::Stepped => stepped_forms(job),
                        Shape::PartlyUsed => partly_used_forms(job),
                        _ => exchanging_forms(job, exchange),
                    }
                };
                let model = match shape {
                    Shape::WithBarriers => model_exchanges(&before, body, partners_value),
                    Shape::WithWarpSums => model_exchanges(&before, body, warps_sum),
                    _ => Model::new(&before, |i, out| body(i, out, &mut |value| value)),
                };
                let inputs = format!("{shape:?} form {form}, count {count}, length {len}");
                model.expect(queue, &out, &inputs)?;
            }
        }
        Ok(())
    }

    fn every_trip_count(queue: &Queue) -> Check {
        run_forms(queue, Shape::Counted, 6)?;
        run_forms(queue, Shape::Chained, 6)
    }

    fn trip_counts_with_steps(queue: &Queue) -> Check {
        run_forms(queue, Shape::Stepped, 8)
    }

    fn arrays_that_are_partly_used(queue: &Queue) -> Check {
        run_forms(queue, Shape::PartlyUsed, 2)
    }

    fn trip_counts_with_barriers(queue: &Queue) -> Check {
        run_forms(queue, Shape::WithBarriers, 2)
    }

    fn trip_counts_with_warp_sums(queue: &Queue) -> Check {
        run_forms(queue, Shape::WithWarpSums, 2)
    }
}
