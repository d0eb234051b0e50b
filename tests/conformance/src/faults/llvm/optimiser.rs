//! Faults of the passes that LLVM runs for every target.
//!
//! rustc's host build has these faults too, and the CPU backend runs that build. So the cases
//! skip the CPU backend, and compute their expected values in a form that avoids the fault.

use dx_std::prelude::*;

// `loop-idiom` takes this for a CRC and replaces it with a table, although it tests bit 7 of a
// 16-bit register. The table's index is then poison, and so is the result (llvm-project#207231).
#[dx_global]
fn shift_register(inputs: &[[u16; 2]], out: Split<u16>) {
    for (i, out) in out {
        let (mut register, mut data) = (inputs[i][0], inputs[i][1] as u8);
        for _ in 0..8 {
            let feeds_back = (register as u8 ^ data) & 0x80 != 0;
            register = if feeds_back { (register << 1) ^ 0x1021 } else { register << 1 };
            data <<= 1;
        }
        *out = register;
    }
}

// `scaled` is `(x << 32) + i64::MIN`. `constraint-elimination` negates that offset, which
// overflows, and concludes from `scaled <= y` that `x < y` (llvm-project#218569). Storing
// `centred` keeps the subtraction apart from the shift.
#[dx_global]
fn fixed_point(inputs: &[[i64; 2]], out: Split<[i64; 3]>) {
    for (i, out) in out {
        let [x, y] = inputs[i];
        if !(0..1 << 32).contains(&x) {
            continue;
        }
        let centred = x - (1 << 31);
        out[0] = centred;
        let scaled = centred << 32;
        if scaled <= y {
            out[1] = scaled;
            out[2] = if x < y { 1 } else { 2 };
        }
    }
}

#[repr(C, align(16))]
struct AlignedTo16([u32; 16]);

#[repr(C, align(8))]
struct AlignedTo8([u32; 16]);

#[inline(never)]
fn rotated_left(x: u32) -> AlignedTo16 {
    AlignedTo16(core::array::from_fn(|k| x.rotate_left(k as u32)))
}

#[inline(never)]
fn rotated_right(x: u32) -> AlignedTo8 {
    AlignedTo8(core::array::from_fn(|k| x.rotate_right(k as u32)))
}

#[inline(never)]
fn mix(first: &[u32; 16], between: &[u32; 2], second: &[u32; 16], k: usize) -> u32 {
    first[k % 16] ^ between[k % 2] ^ second[k % 16]
}

// `memcpyopt` lets both calls write straight into the array. It raises the array's alignment to
// 16 for one and then lowers it to 8 for the other, so the 16-byte stores of `rotated_left` may be
// misaligned (llvm-project#208092). With 8 bytes between them, one of the two arrays is.
#[dx_global]
fn two_arrays(inputs: &[[u32; 2]], out: Split<u32>) {
    for (i, out) in out {
        let [a, b] = inputs[i];
        let first = if a & 1 == 1 { rotated_left(a).0 } else { rotated_right(a).0 };
        let between = [a, b];
        let second = if b & 1 == 1 { rotated_left(b).0 } else { rotated_right(b).0 };
        *out = mix(&first, &between, &second, i);
    }
}

#[dx_host]
mod check {
    use std::hint::black_box;

    use super::*;
    use crate::harness::*;

    cases![loop_taken_for_a_crc, offset_overflows_in_a_constraint, local_loses_its_alignment];

    fn skip_the_host_build(queue: &Queue) -> Check {
        if queue.device().backend() == Backend::Cpu {
            return Err(Stop::Skipped("rustc's host build has the same fault"));
        }
        Ok(())
    }

    fn loop_taken_for_a_crc(queue: &Queue) -> Check {
        skip_the_host_build(queue)?;
        let x = Vec::from_iter(inputs::words().iter().map(|pair| pair.map(|word| word as u16)));
        let mut out = queue.zeros(x.len())?;
        queue.launch(Launch::cover(x.len()), shift_register, (&queue.upload(&x)?, &mut out))?;

        let expected = x.iter().map(|&[mut register, data]| {
            for step in 0..8 {
                let feedback = black_box((register ^ (data << step)) >> 7 & 1);
                register = (register << 1) ^ (feedback * 0x1021);
            }
            register
        });
        same(&queue.download(&out)?, expected);
        Ok(())
    }

    fn offset_overflows_in_a_constraint(queue: &Queue) -> Check {
        skip_the_host_build(queue)?;
        let pairs = [[5, 6], [5, 5], [5, -1], [5, i64::MIN], [-1, 0]];
        let mut out = queue.zeros(pairs.len())?;
        queue.launch(
            Launch::cover(pairs.len()),
            fixed_point,
            (&queue.upload(&pairs)?, &mut out),
        )?;

        let (centred, scaled) = (5 - (1 << 31), i64::MIN + (5 << 32));
        let (less, not_less) = ([centred, scaled, 1], [centred, scaled, 2]);
        same(&queue.download(&out)?, [less, not_less, not_less, [centred, 0, 0], [0; 3]]);
        Ok(())
    }

    fn local_loses_its_alignment(queue: &Queue) -> Check {
        skip_the_host_build(queue)?;
        let pairs = inputs::words();
        let mut out = queue.zeros(pairs.len())?;
        queue.launch(Launch::cover(pairs.len()), two_arrays, (&queue.upload(&pairs)?, &mut out))?;

        let expected = pairs.iter().enumerate().map(|(i, pair)| {
            let by = i as u32 % 16;
            let [first, second] =
                pair.map(|x| if x & 1 == 1 { x.rotate_left(by) } else { x.rotate_right(by) });
            first ^ pair[i % 2] ^ second
        });
        same(&queue.download(&out)?, expected);
        Ok(())
    }
}
