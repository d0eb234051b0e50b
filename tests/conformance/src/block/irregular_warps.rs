//! Warp operations in control flow that differs between warps, with lanes that are missing.

use dx_std::prelude::*;

use super::shapes::position;

/// The identity of `compose`.
const IDENTITY: u32 = 1 << 16;

/// Composes two affine maps of 16 bits. This does not commute, so lanes in the wrong order show.
#[dx_device]
fn compose(a: u32, b: u32) -> u32 {
    let factor = (b >> 16) | 1;
    (((a >> 16) | 1).wrapping_mul(factor) << 16) | (a.wrapping_mul(factor).wrapping_add(b) & 0xffff)
}

/// The classic tree reduction, whose last steps only the first warp takes.
#[dx_global]
fn tree_with_tail(x: &[u32], out: &[DxCell<u32>]) {
    let (tile, (t, mut len, i)) = (dx_shared!([u32; 256]), position());
    tile[t].set(x[i]);
    dx_syncthreads!();
    while len > 32 {
        let half = len.next_power_of_two() / 2;
        if t + half < len {
            tile[t].set(tile[t].get().wrapping_add(tile[t + half].get()));
        }
        dx_syncthreads!();
        len = half;
    }
    if t < 32 {
        let sum = warp::reduce(warp::ALL, tile[t].get(), u32::wrapping_add);
        if t == 0 {
            out[dx_block_idx_x!()].set(sum);
        }
    }
}

/// Only one lane for each warp scans the totals, so the rest of the first warp is at the barrier.
#[dx_global]
fn two_level_scan(x: &[u32], out: &[DxCell<u32>]) {
    let (totals, (t, n, i)) = (dx_shared!([u32; 8]), position());
    let within = warp::inclusive_scan(warp::ALL, x[i], compose);
    if warp::lane_id() == 31 || t == n - 1 {
        totals[warp::id()].set(within);
    }
    dx_syncthreads!();
    let warps = n.div_ceil(32);
    if t < warps {
        totals[t].set(warp::exclusive_scan((1 << warps) - 1, totals[t].get(), IDENTITY, compose));
    }
    dx_syncthreads!();
    out[i].set(compose(totals[warp::id()].get(), within));
}

/// Warps take rows of different lengths, and a partial warp takes shorter steps along its rows.
#[dx_global]
fn warp_for_each_row(starts: &[u32], x: &[u32], out: &[DxCell<u32>]) {
    let warps = position().1.div_ceil(32);
    let lanes = warp::ballot(warp::ALL, true).count_ones() as usize;
    let mut row = dx_block_idx_x!() * warps + warp::id();
    while row < out.len() {
        let (mut next, end, mut total) = (starts[row] as usize, starts[row + 1] as usize, IDENTITY);
        while next < end {
            let at = next + warp::lane_id();
            let value = if at < end { x[at] } else { IDENTITY };
            total = compose(total, warp::reduce(warp::ALL, value, compose));
            next += lanes;
        }
        if warp::lane_id() == 0 {
            out[row].set(total);
        }
        row += dx_grid_dim!().x * warps;
    }
}

/// Each lane returns in round `quit` or runs out of input in round `len`.
#[dx_global]
fn lanes_drop_out(rounds: u32, exits: &[[u32; 2]], x: &[u32], out: &[DxCell<u32>]) {
    let (_, _, i) = position();
    let [quit, len] = exits[i];
    let (input, mut value) = (&x[..len as usize], x[i]);
    for round in 0..rounds {
        if round == quit {
            return;
        }
        let votes = warp::ballot(warp::ALL, value % 2 == 1);
        value ^= input[round as usize];
        let total = warp::reduce(warp::ALL, value, compose);
        value = warp::inclusive_scan(warp::ALL, value, compose) ^ total.rotate_left(7) ^ votes;
        out[i].set(value);
    }
}

/// Warps change roles every round, so each pair of barriers has different operations between them.
#[dx_global]
fn rotating_roles(rounds: usize, x: &[u32], out: &[DxCell<u32>]) {
    let (tile, (t, n, i)) = (dx_shared!([u32; 256]), position());
    let mut value = x[i];
    for round in 0..rounds {
        match (warp::id() + round) % 4 {
            0 => value ^= warp::ballot(warp::ALL, value.is_multiple_of(3)),
            1 => value = warp::inclusive_scan(warp::ALL, value, compose),
            2 => (0..round).for_each(|_| value = warp::shuffle_down(warp::ALL, value, 1) ^ 5),
            _ => {}
        }
        tile[t].set(value);
        dx_syncthreads!();
        value = value.wrapping_add(tile[n - 1 - t].get().rotate_left(3));
        dx_syncthreads!();
    }
    out[i].set(value);
}

/// The whole warp searches for each lane's key in turn, until a key is missing from `table`.
#[dx_global]
fn serve_lanes(keys: &[u32], table: &[u32], out: &[DxCell<u32>]) {
    let ((_, _, i), lane) = (position(), warp::lane_id());
    let lanes = warp::ballot(warp::ALL, true).count_ones() as usize;
    let mut waiting = !keys[i].is_multiple_of(3);
    'requests: while let requests @ 1.. = warp::ballot(warp::ALL, waiting) {
        let leader = requests.trailing_zeros() as usize;
        let key = warp::shuffle(warp::ALL, keys[i], leader);
        let mut next = 0;
        let found = loop {
            if next >= table.len() {
                break 'requests;
            }
            match warp::ballot(warp::ALL, table.get(next + lane) == Some(&key)) {
                0 => next += lanes,
                hits => break next as u32 + hits.trailing_zeros(),
            }
        };
        if lane == leader {
            out[i].set(found);
            waiting = false;
        }
    }
}

/// The mask comes from a ballot and shrinks each round, while the other lanes go on to a barrier.
#[dx_global]
fn shrinking_masks(x: &[u32], out: &[DxCell<u32>]) {
    let (tile, (t, n, i)) = (dx_shared!([u32; 256]), position());
    let (mut value, mut left) = (x[i], x[i] % 6);
    let mut mask = warp::ballot(warp::ALL, left > 0);
    while left > 0 {
        value = warp::inclusive_scan(mask, value, compose);
        left -= 1;
        mask = warp::ballot(mask, left > 0);
    }
    tile[t].set(value);
    dx_syncthreads!();
    out[i].set(tile[n - 1 - t].get());
}

/// One warp loops until all its lanes have panicked, which releases the others from the barrier.
#[dx_global(block = (20, 4))]
fn endless_producer(producer: usize, x: &[u32], out: &[DxCell<u32>]) {
    let (total, (_, _, i)) = (&dx_shared!([u32; 1])[0], position());
    if warp::id() == producer {
        let (mut next, mut sum) = (warp::lane_id(), 0u32);
        loop {
            sum = sum.wrapping_add(warp::reduce(warp::ALL, x[next], u32::wrapping_add));
            if warp::lane_id() == 0 {
                total.set(sum);
            }
            next += 32;
        }
    }
    dx_syncthreads!();
    out[i].set(total.get());
}

#[dx_host]
mod check {
    use super::*;
    use crate::block::shapes::launches;
    use crate::harness::*;

    cases![
        first_warp_finishes_a_reduction,
        first_lanes_scan_between_barriers,
        rows_of_different_lengths,
        lanes_return_and_panic_between_operations,
        warps_change_roles_between_barriers,
        labelled_break_from_nested_warp_loops,
        masks_shrink_ahead_of_a_barrier,
        whole_warp_panics_in_an_endless_loop
    ];

    /// The threads of each warp of three blocks of `n`, by their numbers in the launch.
    fn warps(n: usize) -> Vec<Vec<usize>> {
        let threads: Vec<usize> = (0..3 * n).collect();
        threads.chunks(n).flat_map(|block| block.chunks(32)).map(<[usize]>::to_vec).collect()
    }

    fn sum(x: &[u32]) -> u32 {
        x.iter().copied().fold(0, u32::wrapping_add)
    }

    /// An inclusive scan, in place, over the values of the threads that take part.
    fn scan(values: &mut [u32], threads: &[usize]) {
        threads.windows(2).for_each(|it| values[it[1]] = compose(values[it[0]], values[it[1]]));
    }

    fn first_warp_finishes_a_reduction(queue: &Queue) -> Check {
        for (launch, n) in launches() {
            let (x, mut out) = (inputs::random(3 * n), queue.zeros(3)?);
            queue.launch(launch, tree_with_tail, (&queue.upload(&x)?, &mut out))?;
            same(&queue.download(&out)?, x.chunks(n).map(sum));
        }
        Ok(())
    }

    fn first_lanes_scan_between_barriers(queue: &Queue) -> Check {
        for (launch, n) in launches() {
            let (x, mut out) = (inputs::random(3 * n), queue.zeros(3 * n)?);
            queue.launch(launch, two_level_scan, (&queue.upload(&x)?, &mut out))?;
            let want = (0..3 * n).map(|i| x[i / n * n..=i].iter().copied().fold(IDENTITY, compose));
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    fn rows_of_different_lengths(queue: &Queue) -> Check {
        let mut starts = vec![0u32];
        for row in 0..29 {
            starts.push(starts[row] + [0, 70, 1, 32, 5, 33, 64][row % 7]);
        }
        let x = inputs::random(starts[29] as usize);
        for (launch, _) in launches() {
            let mut out = queue.upload(&[UNTOUCHED; 29])?;
            let args = (&queue.upload(&starts)?, &queue.upload(&x)?, &mut out);
            queue.launch(launch, warp_for_each_row, args)?;
            let rows = starts.windows(2).map(|row| &x[row[0] as usize..row[1] as usize]);
            let want = rows.map(|row| row.iter().copied().fold(IDENTITY, compose));
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    fn lanes_return_and_panic_between_operations(queue: &Queue) -> Check {
        let x = inputs::random(768);
        for (launch, n) in launches() {
            let mut exits: Vec<[u32; 2]> =
                x[..3 * n].iter().map(|x| [x % 10, (x >> 8) % 10]).collect();
            // One thread is sure to panic, whatever the random values are.
            exits[0] = [9, 2];
            let mut out = queue.upload(&vec![UNTOUCHED; 3 * n])?;
            let args = (6, &queue.upload(&exits)?, &queue.upload(&x)?, &mut out);
            queue.launch(launch, lanes_drop_out, args)?;
            source!("irregular_warps.rs").assert_at(&panic_of(queue), "input[round as usize]");
            let (mut values, mut want) = (x.clone(), vec![UNTOUCHED; 3 * n]);
            for mut threads in warps(n) {
                for round in 0..6u32 {
                    threads.retain(|&i| exits[i][0] != round);
                    let votes: u32 = threads.iter().map(|&i| (values[i] % 2) << (i % n % 32)).sum();
                    threads.retain(|&i| exits[i][1] != round);
                    let Some(&last) = threads.last() else { break };
                    threads.iter().for_each(|&i| values[i] ^= x[round as usize]);
                    scan(&mut values, &threads);
                    let total = values[last];
                    for &i in &threads {
                        values[i] ^= total.rotate_left(7) ^ votes;
                        want[i] = values[i];
                    }
                }
            }
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    fn roles_model(x: &[u32]) -> Vec<u32> {
        (0..7).fold(x.to_vec(), |mut tile, round: usize| {
            for (id, values) in tile.chunks_mut(32).enumerate() {
                let last = values.len() - 1;
                let votes: u32 = (0..=last).map(|l| u32::from(values[l] % 3 == 0) << l).sum();
                // Rising order lets a scan see new values below and a shuffle old values above.
                for l in 0..=last {
                    values[l] = match (id + round) % 4 {
                        0 => values[l] ^ votes,
                        1 if l > 0 => compose(values[l - 1], values[l]),
                        2 => values[(l + round).min(last)] ^ [0, 5][round % 2],
                        _ => values[l],
                    };
                }
            }
            let pairs = tile.iter().zip(tile.iter().rev());
            pairs.map(|(own, other)| own.wrapping_add(other.rotate_left(3))).collect()
        })
    }

    fn warps_change_roles_between_barriers(queue: &Queue) -> Check {
        for (launch, n) in launches() {
            let (x, mut out) = (inputs::random(3 * n), queue.zeros(3 * n)?);
            queue.launch(launch, rotating_roles, (7, &queue.upload(&x)?, &mut out))?;
            same(&queue.download(&out)?, x.chunks(n).flat_map(roles_model));
        }
        Ok(())
    }

    fn labelled_break_from_nested_warp_loops(queue: &Queue) -> Check {
        // The table lacks 70 and 71, so some warps give up early and others serve every lane.
        let table: Vec<u32> = (0..70).map(|i| i * 11 % 70).collect();
        for (launch, n) in launches() {
            let keys: Vec<u32> = inputs::random(3 * n).iter().map(|x| x % 72).collect();
            let mut out = queue.upload(&vec![UNTOUCHED; 3 * n])?;
            let args = (&queue.upload(&keys)?, &queue.upload(&table)?, &mut out);
            queue.launch(launch, serve_lanes, args)?;
            let mut want = vec![UNTOUCHED; 3 * n];
            for threads in warps(n) {
                for i in threads.into_iter().filter(|&i| !keys[i].is_multiple_of(3)) {
                    let Some(found) = table.iter().position(|&key| key == keys[i]) else { break };
                    want[i] = found as u32;
                }
            }
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    fn masks_shrink_ahead_of_a_barrier(queue: &Queue) -> Check {
        for (launch, n) in launches() {
            let (x, mut out) = (inputs::random(3 * n), queue.zeros(3 * n)?);
            queue.launch(launch, shrinking_masks, (&queue.upload(&x)?, &mut out))?;
            let mut want = x.clone();
            for mut threads in warps(n) {
                for round in 0..5 {
                    threads.retain(|&i| x[i] % 6 > round);
                    scan(&mut want, &threads);
                }
            }
            want.chunks_mut(n).for_each(<[u32]>::reverse);
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }

    fn whole_warp_panics_in_an_endless_loop(queue: &Queue) -> Check {
        let x = inputs::random(139);
        for (producer, lanes) in [(0, 32), (1, 32), (2, 16)] {
            let mut out = queue.upload(&[UNTOUCHED; 160])?;
            let args = (producer, &queue.upload(&x)?, &mut out);
            queue.launch(Launch::new(2, (20, 4)), endless_producer, args)?;
            source!("irregular_warps.rs").assert_at(&panic_of(queue), "x[next]");
            let read = x.chunks(32).flat_map(|x| x.iter().take(lanes));
            let total = read.copied().fold(0, u32::wrapping_add);
            let want = (0..160).map(|i| if i % 80 / 32 == producer { UNTOUCHED } else { total });
            same(&queue.download(&out)?, want);
        }
        Ok(())
    }
}
