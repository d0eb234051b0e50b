//! Indices whose constant part LLVM moved into the address, across a cast that wraps.
//!
//! The back end's `separate-const-offset-from-gep` rewrites `table[(x + c) as i8]` as
//! `table[x as i8 + c]` (llvm-project#221381). It sees the cast only if the narrow value has a
//! second use, so each kernel also stores that value and the sum.

use dx_std::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
struct Lookup {
    found: u32,
    sum: u32,
    bytes: [i8; 4],
}

// The sum cannot wrap as a `u32`, which LLVM took to mean that it cannot wrap as an `i8`.
#[dx_global]
fn centred_table(x: &[u32], table: &[u32], out: Split<Lookup>) {
    let table: &[u32; 256] = table.first_chunk().unwrap();
    for (i, out) in out {
        let sum = (x[i] & 127) + 3;
        let narrow = sum as i8;
        out.sum = sum;
        out.bytes[0] = narrow;
        out.found = table[(narrow as isize + 128) as usize];
    }
}

// LLVM also skips its test for a wrap when an index that is in bounds adds a positive constant
// (llvm-project#183402). The constant 200 is positive only until the cast.
#[dx_global]
fn checked_table(x: &[u32], table: &[u32], out: Split<Lookup>) {
    for (i, out) in out {
        let sum = x[i].wrapping_add(200);
        let narrow = sum as i8;
        out.sum = sum;
        out.bytes[0] = narrow;
        out.found = table.get(narrow as usize).copied().unwrap_or(u32::MAX);
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![constant_moved_across_a_cast, constant_changes_sign_in_a_cast];

    /// A table of 256 elements starts at this index of its buffer. A wrong address then reads a
    /// wrong element, and does not end the process.
    const TABLE_START: u32 = 256;

    fn lookup(sum: u32, found: u32) -> Lookup {
        Lookup { found, sum, bytes: [sum as i8, 0, 0, 0] }
    }

    fn constant_moved_across_a_cast(queue: &Queue) -> Check {
        let (x, padded) = (Vec::from_iter(0..128), Vec::from_iter(0..3 * TABLE_START));
        let (padded, mut out) = (queue.upload(&padded)?, queue.zeros(x.len())?);
        let table = padded.view(TABLE_START as usize..)?;
        let arguments = (&queue.upload(&x)?, table, &mut out);
        queue.launch(Launch::cover(x.len()), centred_table, arguments)?;

        let expected = x.iter().map(|x| lookup(x + 3, TABLE_START + (x + 3 + 128) % 256));
        same(&queue.download(&out)?, expected);
        Ok(())
    }

    fn constant_changes_sign_in_a_cast(queue: &Queue) -> Check {
        let (x, padded) = (Vec::from_iter(0..256), Vec::from_iter(0..3 * TABLE_START));
        let (padded, mut out) = (queue.upload(&padded)?, queue.zeros(x.len())?);
        let table = padded.view(TABLE_START as usize..)?;
        let arguments = (&queue.upload(&x)?, table, &mut out);
        queue.launch(Launch::cover(x.len()), checked_table, arguments)?;

        let expected = x.iter().map(|x| {
            let index = (x + 200) % 256;
            lookup(x + 200, if index < 128 { TABLE_START + index } else { u32::MAX })
        });
        same(&queue.download(&out)?, expected);
        Ok(())
    }
}
