//! Narrow integers that LLVM's back end mishandled once they were widened, mostly as indices.
//!
//! In each table, `table[k] == k`.

use dx_std::prelude::*;

// llvm-project#204278: straight-line strength reduction ignores that the second index wraps.
#[dx_global]
fn signed_index(phase: &[i8], table: &[u32], out: Split<[u32; 2]>) {
    let table: &[u32; 256] = table.first_chunk().unwrap();
    for (i, out) in out {
        let at = |p: i8| table[(p as isize + 128) as usize];
        *out = [at(phase[i]), at(phase[i].wrapping_add(64))];
    }
}

// The same fault, which here writes outside the table.
#[dx_global]
fn signed_store(phase: i8, table: &[DxCell<u32>]) {
    let table: &[DxCell<u32>; 256] = table.first_chunk().unwrap();
    let at = |p: i8| &table[(p as isize + 128) as usize];
    at(phase).set(1);
    at(phase.wrapping_add(64)).set(2);
}

// The same fault, which here reads 16 GiB away.
#[dx_global]
fn signed_get(index: &[i32], table: &[u32], out: Split<[u32; 2]>) {
    for (i, out) in out {
        let at = |k: i32| table.get(k as usize).copied().unwrap_or(7);
        *out = [at(index[i]), at(index[i] ^ i32::MIN)];
    }
}

// llvm-project#223500: the load-store vectoriser takes two loads 256 bytes apart for one.
#[dx_global]
fn byte_index(x: &[u8], table: &[u32], out: Split<[u32; 2]>) {
    for (i, out) in out {
        let k = x[i] & 63;
        *out = [table[(100 - k) as usize], table[(164 - k) as usize]];
    }
}

// llvm-project#200924: `shl nsw` and `sext` become a widening product with a negative constant.
#[dx_global]
fn top_bit(x: &[i32], out: Split<i64>) {
    for (i, out) in out {
        *out = ((x[i] % 2).min(0) << 31) as i64;
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![wrapped_index, wrapped_store, flipped_sign, bytes_far_apart, shifted_into_the_sign];

    fn table(queue: &Queue) -> Check<Buffer<u32>> {
        Ok(queue.upload(&Vec::from_iter(0..512))?)
    }

    fn wrapped_index(queue: &Queue) -> Check {
        let (phases, mut out) = (Vec::from_iter(i8::MIN..=i8::MAX), queue.zeros(256)?);
        let arguments = (&queue.upload(&phases)?, &table(queue)?, &mut out);
        queue.launch(Launch::cover(256), signed_index, arguments)?;
        same(&queue.download(&out)?, (0..256).map(|k| [k, (k + 64) % 256]));
        Ok(())
    }

    fn wrapped_store(queue: &Queue) -> Check {
        let mut table = queue.zeros::<u32>(512)?;
        queue.launch(Launch::new(1, 1), signed_store, (100, table.view_mut(..256)?))?;
        let mut expected = [0; 512];
        (expected[228], expected[36]) = (1, 2);
        same(&queue.download(&table)?, expected);
        Ok(())
    }

    fn flipped_sign(queue: &Queue) -> Check {
        let (indices, mut out) = (queue.upload(&[i32::MIN + 5, 9, -1])?, queue.zeros(3)?);
        queue.launch(Launch::cover(3), signed_get, (&indices, &table(queue)?, &mut out))?;
        same(&queue.download(&out)?, [[7, 5], [9, 7], [7, 7]]);
        Ok(())
    }

    fn bytes_far_apart(queue: &Queue) -> Check {
        let (bytes, mut out) = (Vec::from_iter(0..=u8::MAX), queue.zeros(256)?);
        let arguments = (&queue.upload(&bytes)?, &table(queue)?, &mut out);
        queue.launch(Launch::cover(256), byte_index, arguments)?;
        same(&queue.download(&out)?, (0..256).map(|x| [100 - x % 64, 164 - x % 64]));
        Ok(())
    }

    fn shifted_into_the_sign(queue: &Queue) -> Check {
        let (x, mut out) = (queue.upload(&[-3, -2, 0, 3])?, queue.zeros(4)?);
        queue.launch(Launch::cover(4), top_bit, (&x, &mut out))?;
        same(&queue.download(&out)?, [-2_147_483_648, 0, 0, 0]);
        Ok(())
    }
}
