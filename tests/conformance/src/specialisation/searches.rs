//! Loops whose indices advance as the data say, and indices into bytes.

#![allow(clippy::needless_range_loop, reason = "the indices are under test")]

use dx_std::prelude::*;

use super::model::{Side, this_thread};

/// Each thread has this many elements of the output.
const ROW: usize = 8;
/// This link ends a list.
const END: usize = usize::MAX;

/// A thread's plan has the ends of its two sub-slices of `keys`, two first indices and a key.
type Plan = [usize; 7];

#[dx_device]
fn search_forms(
    (side, thread): (Side, usize),
    form: u32,
    plans: &[Plan],
    keys: &[u32],
    links: &[usize],
    out: &[DxCell<usize>],
) {
    let [start, end, other_start, other_end, mut i, mut j, key] = plans[thread];
    let (keys, links, key) = (side.slice(keys), side.slice(links), key as u32);
    let out = side.slice(&out[thread * ROW..][..ROW]);
    let (a, mut found) = (keys.part(start..end), 0usize);
    match form {
        // This is an intersection, in which `found` often keeps its value.
        0 => {
            let b = keys.part(other_start..other_end);
            while i < a.len() && j < b.len() {
                if a[i] < b[j] {
                    i += 1;
                } else if a[i] > b[j] {
                    j += 1;
                } else {
                    (found, i, j) = (found + i, i + 1, j + 1);
                }
            }
        }
        // This merge trusts that neither side runs out.
        1 => {
            let b = keys.part(other_start..other_end);
            while found < 5 {
                let (left, right) = (a[i], b[j]);
                out[found].set(left.min(right) as usize);
                i += usize::from(left <= right);
                j += usize::from(left > right);
                found += 1;
            }
        }
        // This binary search trusts its ends.
        2 => {
            j = j.wrapping_add(a.len());
            while i < j {
                let middle = i + (j - i) / 2;
                if a[middle] < key {
                    i = middle + 1
                } else {
                    j = middle
                }
                out[0].set(middle);
            }
        }
        // This one has no branch, and its base may wrap back into the slice.
        3 => {
            let mut size = a.len().saturating_sub(2);
            while size > 1 {
                let middle = i.wrapping_add(size / 2);
                i = if a[middle] <= key { middle } else { i };
                size -= size / 2;
            }
            found = a.partition_point(|&other| other < key);
        }
        // This walks down an implicit tree, and remembers the last left turn.
        4 => {
            while i < a.len() {
                if a[i] >= key {
                    (j, i) = (i, 2 * i + 1);
                } else {
                    i = 2 * i + 2;
                }
            }
            out[0].set(j);
            found = a[j] as usize;
        }
        // This follows a list, and keeps the node before the one that it seeks.
        5 => {
            let (next, mut node) = (links.part(0..end), start.wrapping_add(i));
            while node != END {
                out[0].set(node);
                if keys[node] % 8 == key % 8 {
                    break;
                }
                (j, node, found) = (node, next[node], found + 1);
            }
            i = node;
        }
        // This is union-find with path halving, in the thread's own output.
        6 => {
            for k in 0..ROW {
                out[k].set(if links[start + k] < END - 9 && k > 0 { k - 1 } else { k });
            }
            out[ROW / 2].set(j);
            i = i.wrapping_add(ROW - 3);
            loop {
                let parent = out[i].get();
                if parent == i {
                    return;
                }
                let grandparent = out[parent].get();
                out[i].set(grandparent);
                i = grandparent;
            }
        }
        // This scans backwards until it finds a smaller key, or runs off the front.
        7 => {
            i = a.len().wrapping_sub(i).wrapping_sub(1);
            while a[i] > key {
                out[0].set(i);
                i = i.wrapping_sub(1);
            }
        }
        // The cursor `j` jumps in some iterations, and is an index in others.
        8 => {
            while i < a.len() {
                if a[i] % 4 == 1 {
                    j = j.wrapping_add(links[start + i]);
                } else if a[i] % 4 == 2 {
                    found += keys[j] as usize;
                    out[0].set(found);
                }
                i += 1 + a[i] as usize % 2;
            }
        }
        // The step passes 2^32 and then wraps, while the index waits for it to fit.
        _ => {
            let mut step = j | 1;
            while step != 0 {
                let probe = i.wrapping_add(step);
                if probe < a.len() && a[probe] <= key {
                    i = probe;
                }
                (j, step, found) = (step, step << 7, found.wrapping_add(probe));
            }
        }
    }
    for (slot, value) in [(ROW - 3, i), (ROW - 2, j), (ROW - 1, found)] {
        out[slot].set(value);
    }
}

#[dx_global(block = 64)]
fn search(form: u32, plans: &[Plan], keys: &[u32], links: &[usize], out: &[DxCell<usize>]) {
    search_forms(this_thread(), form, plans, keys, links, out);
}

#[dx_device]
fn byte_forms(
    (side, thread): (Side, usize),
    form: u32,
    [count, shift]: [usize; 2],
    starts: &[usize],
    bytes: &[u8],
    out: &[DxCell<u8>],
) {
    let (at, first) = (starts[thread], thread * ROW);
    let (bytes, out) = (side.slice(bytes), side.slice(out));
    match form {
        // These neighbours could be one wide load and one wide store, if they were aligned.
        0 => {
            let word = u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]);
            let [a, b, c, d] = word.wrapping_mul(0x0101_0101).to_be_bytes();
            out[first].set(a);
            out[first + 1].set(b);
            out[first + 2].set(c);
            out[first + 3].set(d);
        }
        // The index wraps at 64 bits, then at 32 bits, and then at 8 bits.
        1 => {
            for k in 0..count {
                out[first + k].set(bytes[at.wrapping_add(shift).wrapping_add(k)]);
            }
        }
        2 => {
            for k in 0..count {
                let index = (at as u32).wrapping_add(shift as u32).wrapping_add(k as u32);
                out[first + k].set(bytes[index as usize]);
            }
        }
        3 => {
            for k in 0..count {
                out[first + k].set(bytes[usize::from((at as u8).wrapping_sub(k as u8))]);
            }
        }
        // The index comes from the thread's position, as in a filter over pixels of three bytes.
        4 => {
            for k in 0..count {
                let index = (thread / 2).wrapping_add(shift).wrapping_mul(3).wrapping_add(k);
                out[first + k % 3].update(|sum| sum.wrapping_add(bytes[index]));
            }
        }
        // Each byte is a signed distance to the next.
        5 => {
            let mut at = at;
            for k in 0..count {
                at = at.wrapping_add_signed(isize::from(bytes[at] as i8 >> 2));
                out[first + k].set(at as u8);
            }
        }
        // This decodes an integer of variable length.
        6 => {
            let (mut at, mut value) = (at, 0u8);
            while bytes[at] >= 0x40 {
                (value, at) = (value.rotate_left(3) ^ bytes[at], at + 1);
                out[first].set(value);
            }
        }
        // This copy overlaps itself, as in LZ77.
        _ => {
            let row = out.part(first..first + ROW);
            for k in 3..count {
                let byte = row[k.wrapping_sub(at % 3 + 1).wrapping_add(shift)].get();
                row[k].set(byte ^ bytes[k]);
                row[usize::from(byte % 9)].update(|hits| hits.wrapping_add(1));
            }
        }
    }
}

#[dx_global(block = 64)]
fn pick_bytes(
    form: u32,
    count: usize,
    shift: usize,
    starts: &[usize],
    bytes: &[u8],
    out: &[DxCell<u8>],
) {
    byte_forms(this_thread(), form, [count, shift], starts, bytes, out);
}

#[dx_host]
mod check {
    use fastrand::Rng;

    use super::*;
    use crate::harness::*;
    use crate::specialisation::model::{Model, THREADS, launch};

    cases![indices_that_follow_the_data, indices_into_bytes];

    /// Most of these look like small indices once they are cut to 32 bits, or added to one.
    const HUGE: [usize; 9] = [
        (1 << 31) - 1,
        1 << 31,
        (1 << 32) - 1,
        1 << 32,
        (1 << 32) + 2,
        1 << 63,
        END - 3,
        END - 1,
        END,
    ];

    /// Returns a huge index, or one that is about `len`.
    fn unusual(rng: &mut Rng, len: usize) -> usize {
        if rng.u8(..4) == 0 { len - 1 + rng.usize(..3) } else { HUGE[rng.usize(..HUGE.len())] }
    }

    /// Whether a thread gets an unusual index. None does in the first round, one does in each odd
    /// round, and a quarter do in the others.
    fn is_unusual(rng: &mut Rng, round: usize, thread: usize) -> bool {
        if round % 2 == 1 { thread == round * 37 % THREADS } else { round > 0 && rng.u8(..4) == 0 }
    }

    fn indices_that_follow_the_data(queue: &Queue) -> Check {
        const LEN: usize = 64;
        let (mut rng, before) = (inputs::rng(), vec![UNTOUCHED as usize; THREADS * ROW]);
        for round in 0..16 {
            let mut keys = Vec::from_iter((0..2 * LEN).map(|_| rng.u32(..100)));
            keys[..LEN].sort_unstable();
            // A link points backwards or out of the slice, so every list ends.
            let link = |k: usize| match rng.u8(..8) {
                0 if round > 1 => unusual(&mut rng, LEN + 1),
                _ => k.checked_sub(rng.usize(1..4)).unwrap_or(END),
            };
            let links = Vec::from_iter((0..LEN).map(link));
            let plan = |thread| {
                let [a, b] = [(); 2].map(|()| rng.usize(..LEN / 2));
                let [a_end, b_end] = [a, b].map(|start| start + rng.usize(8 - round / 2..=LEN / 2));
                let mut plan = [a, a_end, b, b_end, rng.usize(..3), 0, rng.usize(..100)];
                if is_unusual(&mut rng, round, thread) {
                    plan[[0, 1, 2, 3, 4, 4, 5, 5][rng.usize(..8)]] = unusual(&mut rng, LEN + 1);
                } else if round > 1 && rng.u8(..32) == 0 {
                    plan[1] = plan[0];
                }
                plan
            };
            let plans = Vec::from_iter((0..THREADS).map(plan));
            let buffers = (queue.upload(&plans)?, queue.upload(&keys)?, queue.upload(&links)?);
            for form in 0..10 {
                let mut out = queue.upload(&before)?;
                let arguments = (form, &buffers.0, buffers.1.view(..LEN)?, &buffers.2, &mut out);
                queue.launch(launch(), search, arguments)?;
                let model = Model::new(&before, |i, out| {
                    search_forms((Side::Host, i), form, &plans, &keys[..LEN], &links, out);
                });
                model.expect(queue, &out, &format!("form {form}, round {round}"))?;
            }
        }
        Ok(())
    }

    fn indices_into_bytes(queue: &Queue) -> Check {
        let mut rng = inputs::rng();
        let all = Vec::from_iter((0..300).map(|_| rng.u8(..)));
        let (buffer, before) = (queue.upload(&all)?, all.repeat(4)[..THREADS * ROW].to_vec());
        for (round, shift) in
            [0, 0, 0, 0, 1, 5].into_iter().chain(HUGE).chain([END / 3]).enumerate()
        {
            // The views have every alignment, and the output may end within the last thread's row.
            let (view, count) =
                (round % 4..round % 4 + [256, 255, 196][round % 3], ROW - round % 5);
            let (bytes, len) = (&all[view.clone()], before.len() - [0, 0, 6][round % 3]);
            let start = |thread| match is_unusual(&mut rng, round, thread) {
                true => unusual(&mut rng, bytes.len()),
                false => rng.usize(..bytes.len() - round.abs_diff(8)),
            };
            let starts = Vec::from_iter((0..THREADS).map(start));
            let uploaded = queue.upload(&starts)?;
            for form in 0..8 {
                let mut out = queue.upload(&before)?;
                let (from, to) = (buffer.view(view.clone())?, out.view_mut(..len)?);
                queue.launch(launch(), pick_bytes, (form, count, shift, &uploaded, from, to))?;
                let model = Model::new(&before, |i, out| {
                    byte_forms((Side::Host, i), form, [count, shift], &starts, bytes, &out[..len]);
                });
                model.expect(queue, &out, &format!("form {form}, round {round}"))?;
            }
        }
        Ok(())
    }
}
