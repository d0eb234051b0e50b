//! Barriers in control flow that threads leave at different times and by different paths.

use dx_std::prelude::*;

use super::shapes::position;

/// The order of the operands matters, so that a missed, repeated or swapped step shows.
#[dx_device]
fn mix(a: u32, b: u32) -> u32 {
    a.rotate_left(5).wrapping_mul(31).wrapping_add(b)
}

/// A thread returns at step `quit` or runs out of input at step `len`, and its last store stays.
#[dx_global]
fn nested_exits(rounds: usize, exits: &[[u32; 2]], x: &[u32], out: &[DxCell<u32>]) {
    let (tile, (t, n, i)) = (dx_shared!([u32; 256]), position());
    let [quit, len] = exits[i];
    let (input, quit, mut step) = (&x[..len as usize], quit as usize, 0);
    tile[t].set(i as u32);
    if quit == 0 {
        return;
    }
    out[i].set(input[0]);
    for round in 0..rounds {
        for _ in 0..=round {
            step += 1;
            dx_syncthreads!();
            let value = mix(tile[t].get(), tile[(t + 1) % n].get());
            dx_syncthreads!();
            tile[t].set(value);
            if step == quit {
                return;
            }
            out[i].set(value ^ input[step]);
        }
        step += 1;
        if step == quit {
            return;
        }
        out[i].set(tile[t].get() ^ input[step]);
    }
}

/// The bounds check is the loop's only exit.
#[dx_global]
fn endless(x: &[u32], out: &[DxCell<u32>]) {
    let (tile, (t, n, i)) = (dx_shared!([u32; 256]), position());
    let (mut next, mut sum) = (t, 0);
    loop {
        tile[t].set(x[next]);
        dx_syncthreads!();
        sum = mix(sum, tile[n - 1 - t].get());
        out[i].set(sum);
        dx_syncthreads!();
        next += n;
    }
}

/// Each block runs a program of its own, so every branch is uniform but comes from memory.
#[dx_global]
fn interpret(passes: u32, programs: &[[u32; 6]], out: &[DxCell<u32>]) {
    let (tile, (t, n, i)) = (dx_shared!([u32; 256]), position());
    let mut value = i as u32;
    'passes: for pass in 0..passes {
        for &code in &programs[dx_block_idx_x!()] {
            tile[t].set(value);
            match code.wrapping_add(pass) % 8 {
                0 => continue,
                1 => break,
                2 => continue 'passes,
                3 if pass > 2 => {
                    dx_syncthreads!();
                    value = tile[n - 1 - t].get();
                    break 'passes;
                }
                4 | 5 => value = mix(value, pass),
                _ => {
                    dx_syncthreads!();
                    value = mix(value, tile[(t + 1) % n].get());
                }
            }
            dx_syncthreads!();
        }
        value = mix(value, 1);
    }
    out[i].set(value);
}

/// Threads meet at different barriers of the source, and stay for different numbers of rounds.
#[dx_global]
fn two_loops(x: &[u32], out: &[DxCell<u32>]) {
    let (tile, (t, n, i)) = (dx_shared!([u32; 256]), position());
    let (mut value, rounds) = (x[i], x[i] / 2 % 7);
    tile[t].set(value);
    if x[i].is_multiple_of(2) {
        for _ in 0..rounds {
            dx_syncthreads!();
            value = mix(value, tile[(t + 1) % n].get());
            dx_syncthreads!();
            tile[t].set(value);
        }
    } else {
        for half in 0..2 * rounds {
            dx_syncthreads!();
            match half % 2 {
                0 => value = mix(tile[n - 1 - t].get(), value),
                _ => tile[t].set(value),
            }
        }
    }
    out[i].set(value);
}

/// Maxima spread upwards until a shared flag stays clear. A zero is a wall, whose thread returns.
#[dx_global]
fn spread(x: &[u32], out: &[DxCell<u32>]) {
    let (tile, (t, _, i)) = (dx_shared!([u32; 256]), position());
    let changed = &dx_shared!([DxAtomic<u32>; 1])[0];
    tile[t].set(x[i]);
    if x[i] == 0 {
        return;
    }
    loop {
        changed.store(0);
        dx_syncthreads!();
        let below = tile[t.saturating_sub(1)].get();
        dx_syncthreads!();
        if below > tile[t].get() {
            tile[t].set(below);
            changed.store(1);
        }
        dx_syncthreads!();
        if changed.load() == 0 {
            break;
        }
        dx_syncthreads!();
    }
    out[i].set(tile[t].get());
}

/// The holders of the largest key retire each round, so each reduction has fewer threads.
#[dx_global]
fn retire(floor: u32, keys: &[u32], out: &[DxCell<u32>]) {
    let ((_, _, i), mut rank) = (position(), 0);
    while let best @ 1.. = block::reduce(if keys[i] < floor { 0 } else { keys[i] }, u32::max) {
        if keys[i] == best {
            out[i].set(rank);
            return;
        }
        rank += 1;
    }
    out[i].set(1000 + block::exclusive_scan(1u32, 0, u32::wrapping_add));
}

/// The threads without an element in the last round have returned, so they take no part in it.
#[dx_global]
fn running_sums(x: &[u32], out: Split<u32>) {
    let mut carry = 0u32;
    for (i, out) in out {
        *out = carry.wrapping_add(block::inclusive_scan(x[i], u32::wrapping_add));
        carry = carry.wrapping_add(block::reduce(x[i], u32::wrapping_add));
    }
}

/// An array with computed indices and values of several widths outlive barriers that some skip.
#[dx_global(block = (12, 4))]
fn long_lives(rounds: usize, period: usize, x: &[u32], out: &[DxCell<u32>]) {
    let (tile, (t, n, i)) = (dx_shared!([u32; 48]), position());
    let (mut bins, mut value) = ([x[i]; 7], x[i]);
    let (wide, narrow, odd) = (u64::from(value) * 0x1234_5679, value as u8, value % 2 == 1);
    for round in 0..rounds {
        let bin = &mut bins[value as usize % 7];
        if (round + dx_block_idx_x!()).is_multiple_of(period) {
            tile[t].set(*bin);
            dx_syncthreads!();
            value = tile[(t + round) % n].get();
            dx_syncthreads!();
        }
        *bin = mix(*bin, value);
        value = mix(value, if odd { narrow.into() } else { (wide >> 24) as u32 });
    }
    out[i].set(bins.into_iter().fold(value, mix));
}

#[dx_host]
mod check {
    use super::*;
    use crate::block::shapes::launches;
    use crate::harness::*;

    cases![
        returns_and_panics_in_nested_loops,
        all_threads_panic_in_an_endless_loop,
        match_and_labelled_jumps,
        threads_wait_in_different_loops,
        shared_flag_ends_a_loop,
        reduction_ends_a_loop,
        block_operations_in_a_split_loop,
        locals_outlive_barriers
    ];

    fn nested_model(first: usize, exits: &[[u32; 2]], x: &[u32]) -> Vec<u32> {
        let n = exits.len();
        let (mut tile, mut out): (Vec<u32>, _) =
            ((first as u32..).take(n).collect(), vec![UNTOUCHED; n]);
        for step in 0..15 {
            // These steps lie before, between and after the four inner loops.
            let exchanges = ![0, 2, 5, 9, 14].contains(&step);
            let before = tile.clone();
            for (t, &[quit, len]) in exits.iter().enumerate() {
                let end = quit.min(len) as usize;
                if exchanges && step <= end {
                    tile[t] = mix(before[t], before[(t + 1) % n]);
                }
                if step < end {
                    out[t] = if step == 0 { x[0] } else { tile[t] ^ x[step] };
                }
            }
        }
        out
    }

    fn returns_and_panics_in_nested_loops(queue: &Queue) -> Check {
        let x = inputs::random(768);
        // An input of 15 elements lasts for every step, so those launches have only returns.
        let runs = [0u32, 15].into_iter().flat_map(|len| launches().map(move |it| (it, len)));
        for ((launch, n), shortest) in runs {
            let exits: Vec<[u32; 2]> =
                x[..3 * n].iter().map(|x| [x % 24, shortest + (x >> 8) % 24]).collect();
            let mut out = queue.upload(&vec![UNTOUCHED; 3 * n])?;
            let args = (4, &queue.upload(&exits)?, &queue.upload(&x)?, &mut out);
            queue.launch(launch, nested_exits, args)?;
            if exits.iter().any(|&[quit, len]| len < quit.min(15)) {
                panic_of(queue);
            }
            let want = exits.chunks(n).enumerate().flat_map(|(b, it)| nested_model(b * n, it, &x));
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    fn all_threads_panic_in_an_endless_loop(queue: &Queue) -> Check {
        for extra in [0, 17] {
            for (launch, n) in launches() {
                let (x, mut out) = (inputs::random(5 * n + extra), queue.zeros(3 * n)?);
                queue.launch(launch, endless, (&queue.upload(&x)?, &mut out))?;
                source!("irregular_barriers.rs").assert_at(&panic_of(queue), "x[next]");
                let rounds = |t: usize| (x.len() - t).div_ceil(n);
                let stored = |t: usize, round: usize| x[t + n * round.min(rounds(t) - 1)];
                let sum = |t: usize| (0..rounds(t)).map(|r| stored(n - 1 - t, r)).fold(0, mix);
                same(&queue.download(&out)?, (0..3 * n).map(|i| sum(i % n)));
            }
        }
        Ok(())
    }

    fn interpreter_model(first: usize, n: usize, passes: u32, program: [u32; 6]) -> Vec<u32> {
        let mut values: Vec<u32> = (first as u32..).take(n).collect();
        'passes: for pass in 0..passes {
            for code in program {
                values = match (code + pass) % 8 {
                    0 => continue,
                    1 => break,
                    2 => continue 'passes,
                    3 if pass > 2 => return values.into_iter().rev().collect(),
                    4 | 5 => values.iter().map(|&value| mix(value, pass)).collect(),
                    _ => (0..n).map(|t| mix(values[t], values[(t + 1) % n])).collect(),
                };
            }
            values = values.iter().map(|&value| mix(value, 1)).collect();
        }
        values
    }

    fn match_and_labelled_jumps(queue: &Queue) -> Check {
        let programs: [[u32; 6]; 3] = [[6, 0, 4, 7, 3, 5], [4, 5, 3, 6, 1, 7], [3, 4, 2, 3, 0, 6]];
        for passes in [0, 3, 12] {
            for (launch, n) in launches() {
                let mut out = queue.upload(&vec![UNTOUCHED; 3 * n])?;
                queue.launch(launch, interpret, (passes, &queue.upload(&programs)?, &mut out))?;
                let want = (0..3).flat_map(|b| interpreter_model(b * n, n, passes, programs[b]));
                same(&queue.download(&out)?, want);
            }
        }
        Ok(())
    }

    fn threads_wait_in_different_loops(queue: &Queue) -> Check {
        for (launch, n) in launches() {
            let (x, mut out) = (inputs::random(3 * n), queue.zeros(3 * n)?);
            queue.launch(launch, two_loops, (&queue.upload(&x)?, &mut out))?;
            let want = x.chunks(n).flat_map(|x| {
                (0..6).fold(x.to_vec(), |tile, round: u32| {
                    let next = |t: usize| match x[t] % 2 {
                        _ if round >= x[t] / 2 % 7 => tile[t],
                        0 => mix(tile[t], tile[(t + 1) % n]),
                        _ => mix(tile[n - 1 - t], tile[t]),
                    };
                    (0..n).map(next).collect()
                })
            });
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    fn shared_flag_ends_a_loop(queue: &Queue) -> Check {
        for (launch, n) in launches() {
            let mut x: Vec<u32> = inputs::random(3 * n).iter().map(|x| x % 19).collect();
            // The first thread of a block is special to some drivers, so one of them returns.
            x[n] = 0;
            let mut out = queue.upload(&vec![UNTOUCHED; 3 * n])?;
            queue.launch(launch, spread, (&queue.upload(&x)?, &mut out))?;
            let run = |i: usize| x[i / n * n..=i].iter().rev().take_while(|&&x| x != 0);
            let want = (0..3 * n).map(|i| run(i).max().copied().unwrap_or(UNTOUCHED));
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    fn reduction_ends_a_loop(queue: &Queue) -> Check {
        for floor in [1u32, 9] {
            for (launch, n) in launches() {
                let keys: Vec<u32> = inputs::random(3 * n).iter().map(|x| 1 + x % 20).collect();
                let mut out = queue.upload(&vec![UNTOUCHED; 3 * n])?;
                queue.launch(launch, retire, (floor, &queue.upload(&keys)?, &mut out))?;
                let want = keys.chunks(n).flat_map(|keys| {
                    (0..n).map(move |t| match keys[t] < floor {
                        true => 1000 + keys[..t].iter().filter(|&&key| key < floor).count(),
                        false => (keys[t] + 1..=20).filter(|key| keys.contains(key)).count(),
                    })
                });
                same(&queue.download(&out)?, want.map(|rank| rank as u32));
            }
        }
        Ok(())
    }

    fn block_operations_in_a_split_loop(queue: &Queue) -> Check {
        for (n, len) in [(1usize, 7usize), (48, 500), (64, 385), (100, 130), (256, 1001)] {
            let (x, mut out) = (inputs::random(len), queue.zeros(len)?);
            queue.launch(Launch::new(3, n), running_sums, (&queue.upload(&x)?, &mut out))?;
            let mut sums = [0u32; 3];
            let want = (0..len).map(|i| {
                let sum = &mut sums[i / n % 3];
                *sum = sum.wrapping_add(x[i]);
                *sum
            });
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    fn locals_model(block: usize, period: usize, x: &[u32]) -> Vec<u32> {
        let mut bins: Vec<[u32; 7]> = x.iter().map(|&x| [x; 7]).collect();
        let mut values = x.to_vec();
        for round in 0..20 {
            let tile: Vec<u32> = (0..48).map(|t| bins[t][values[t] as usize % 7]).collect();
            for t in 0..48 {
                let exchanges = (round + block).is_multiple_of(period);
                let value = if exchanges { tile[(t + round) % 48] } else { values[t] };
                bins[t][values[t] as usize % 7] = mix(tile[t], value);
                let wide = ((u64::from(x[t]) * 0x1234_5679) >> 24) as u32;
                values[t] = mix(value, if x[t] % 2 == 1 { x[t] % 256 } else { wide });
            }
        }
        bins.iter().zip(values).map(|(bins, value)| bins.iter().copied().fold(value, mix)).collect()
    }

    fn locals_outlive_barriers(queue: &Queue) -> Check {
        let x = inputs::random(144);
        for period in [1, 3, 50] {
            let mut out = queue.zeros(144)?;
            let args = (20, period, &queue.upload(&x)?, &mut out);
            queue.launch(Launch::new(3, (12, 4)), long_lives, args)?;
            let want = x.chunks(48).enumerate().flat_map(|(b, x)| locals_model(b, period, x));
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }
}
