//! References into global, shared, local, static and constant memory, alone and mixed.

use dx_std::prelude::*;

static STATIC: [u32; 4] = [300, 301, 302, 303];

#[dx_constant]
static CONSTANT: [u32; 4] = [400, 401, 402, 403];

#[inline(never)]
fn digest(values: &[u32]) -> u32 {
    values.iter().fold(0, |hash, value| hash.wrapping_mul(1009).wrapping_add(*value))
}

#[inline(never)]
fn either<'a>(first: bool, a: &'a [u32], b: &'a [u32]) -> &'a [u32] {
    if first { a } else { &b[1..] }
}

struct Cursor<'a> {
    rest: &'a [u32],
    then: Option<&'a Cursor<'a>>,
}

#[inline(never)]
fn walk(mut cursor: &Cursor) -> u32 {
    let mut sum = cursor.rest[3];
    while let Some(next) = cursor.then {
        sum = sum * 1000 + next.rest[0];
        cursor = next;
    }
    sum
}

/// What a thread computes from four values in each kind of memory.
#[dx_device]
fn read_all(spaces: [&[u32]; 6], choice: u32) -> [u32; 11] {
    let [global, shared, local, fixed, constant, parameter] = spaces;
    let pick = |shift: u32| spaces[(choice >> shift) as usize % 6];
    let (mut a, mut b) = (global, local);
    let mut chased = 0;
    for round in 0..choice % 7 {
        chased = chased * 3 + a[round as usize % 4];
        (a, b) = (b, if round % 2 == 0 { shared } else { a });
    }
    let last = Cursor { rest: pick(4), then: None };
    let equal = u32::from(core::ptr::eq(pick(0), pick(8))) + 2 * u32::from(pick(0) == pick(12));
    [
        digest(global),
        digest(shared),
        digest(local),
        digest(fixed),
        digest(constant),
        digest(parameter) ^ pick(16)[3 - choice as usize % 4],
        digest(pick(0)),
        digest(either(choice & 16 == 0, pick(8), either(choice & 32 == 0, shared, local))),
        chased,
        walk(&Cursor { rest: pick(12), then: Some(&last) }),
        equal,
    ]
}

#[dx_global(block = 64)]
fn read_anywhere(parameter: [u32; 4], global: &[u32], choices: &[u32], out: Split<[u32; 11]>) {
    let (tile, t) = (dx_shared!([u32; 64]), dx_thread_idx_x!());
    tile[t].set(100 + t as u32);
    dx_syncthreads!();
    // SAFETY: a cell has the layout of its value, and no thread writes after the barrier.
    let shared = unsafe { &*core::ptr::from_ref(tile).cast::<[u32; 64]>() };
    for (i, out) in out {
        let local = [0, 1, 2, 3].map(|n| 200 + n + t as u32);
        let spaces =
            [&global[t..][..4], &shared[t % 60..][..4], &local, &STATIC, &CONSTANT, &parameter];
        *out = read_all(spaces, choices[i]);
    }
}

#[inline(never)]
fn bump(value: &mut u32, by: u32) {
    *value += by;
}

#[inline(never)]
fn bump_cell(cell: &DxCell<u32>, by: u32) {
    cell.update(|old| old + by);
}

#[inline(never)]
fn bump_atomic(atomic: &DxAtomic<u32>, by: u32) {
    atomic.fetch_add(by);
}

/// Each of 8 rounds adds its own bit to one place of each sort, as `choices` picks them.
#[dx_global(block = 64)]
fn write_anywhere(
    choices: &[u32],
    cells: &[DxCell<u32>],
    atomics: &[DxAtomic<u32>],
    out: Split<[u32; 7]>,
) {
    let t = dx_thread_idx_x!();
    let (own, cell, atomic) =
        (&dx_shared!([u32; 64])[t], &dx_shared!([u32; 64])[t], &dx_shared!([DxAtomic<u32>; 64])[t]);
    own.set(0);
    cell.set(0);
    atomic.store(0);
    for (i, out) in out {
        let mut local = 0;
        // SAFETY: no other thread touches this cell, and `own` is not used while this lives.
        let plain = [&mut out[0], unsafe { &mut *own.as_ptr() }, &mut local];
        for round in 0..8 {
            let choice = (choices[i] >> (4 * round)) as usize % 16;
            bump(plain[choice % 3], 1 << round);
            bump_cell([&cells[i], cell][choice / 4 % 2], 1 << round);
            bump_atomic(if choice < 8 { &atomics[i] } else { atomic }, 1 << round);
        }
        out[1..].copy_from_slice(&[
            own.get(),
            local,
            cells[i].get(),
            cell.get(),
            atomics[i].load(),
            atomic.load(),
        ]);
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![reads_from_any_memory, writes_to_any_memory];

    fn reads_from_any_memory(queue: &Queue) -> Check {
        let (global, shared) = (Vec::from_iter(0..68), Vec::from_iter(100..164));
        let (parameter, choices, mut out) =
            ([500, 501, 502, 503], inputs::random(512), queue.zeros(512)?);
        let args = (parameter, &queue.upload(&global)?, &queue.upload(&choices)?, &mut out);
        queue.launch(Launch::cover(512), read_anywhere, args)?;
        let want = choices.iter().zip((0..64).cycle()).map(|(&choice, t)| {
            let local = [0, 1, 2, 3].map(|n| 200 + n + t as u32);
            read_all(
                [&global[t..][..4], &shared[t % 60..][..4], &local, &STATIC, &CONSTANT, &parameter],
                choice,
            )
        });
        same(&queue.download(&out)?, want);
        Ok(())
    }

    fn writes_to_any_memory(queue: &Queue) -> Check {
        let (choices, mut out) = (inputs::random(256), queue.zeros(256)?);
        let (mut cells, mut atomics) = (queue.zeros(256)?, queue.zeros(256)?);
        queue.launch(
            Launch::cover(256),
            write_anywhere,
            (&queue.upload(&choices)?, &mut cells, &mut atomics, &mut out),
        )?;
        let want = choices.iter().map(|choices| {
            let mut places = [0; 7];
            for round in 0..8 {
                let choice = (choices >> (4 * round)) as usize % 16;
                for place in [choice % 3, 3 + choice / 4 % 2, 5 + choice / 8] {
                    places[place] += 1 << round;
                }
            }
            places
        });
        same(&queue.download(&out)?, want);
        Ok(())
    }
}
