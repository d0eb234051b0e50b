//! Products of 16-bit floats against the results of an H200. `hardware/record.cu` made the records,
//! with zeros, subnormals, infinities, NaNs, overflow and cancellation.

use dx_std::prelude::*;
use dx_std::tile::{Half, Left, Right, Tile};
use half::{bf16, f16};

/// Each warp makes one product. The records have 8 columns, and the other 8 are zeros.
#[dx_global(block = 32, T = [f16, bf16])]
fn recorded<T: Half + Default>(a: NdSlice<T, 3>, b: NdSlice<T, 3>, sums: NdSlice<DxCell<f32>, 3>) {
    let number = dx_block_idx_x!();
    let (b, sums) = (b.matrix(number), sums.matrix(number));
    let right = Right::from_fn(|[k, column]| b.get([column, k]).copied().unwrap_or_default());
    let mut tile = Tile::<f32, 16, 16>::from_fn(|index| sums.get(index).map_or(0.0, DxCell::get));
    tile.add_product(&Left::<T, 16, 16>::load(a.matrix(number), [0, 0]), &right);
    tile.store_clipped(sums, [0, 0], |_, sum| sum);
}

#[dx_host]
mod check {
    use core::ops::Range;

    use super::*;
    use crate::harness::*;

    cases![f16_products, bf16_products];

    fn f16_products(queue: &Queue) -> Check {
        agrees(queue, include_bytes!("hardware/f16.bin"), f16::from_bits)
    }

    fn bf16_products(queue: &Queue) -> Check {
        agrees(queue, include_bytes!("hardware/bf16.bin"), bf16::from_bits)
    }

    // The bytes of each field of `Product` in `hardware/record.cu`, where `d = a * bᵀ + c`.
    const A: Range<usize> = 0..512;
    const B: Range<usize> = 512..768;
    const C: Range<usize> = 768..1280;
    const D: Range<usize> = 1280..1792;

    /// Checks the host's `add_products`, and then the kernel, against the records in `file`.
    fn agrees<T: Half + Default>(queue: &Queue, file: &[u8], from_bits: fn(u16) -> T) -> Check {
        let records = || file.chunks(D.end);
        let halves = |bytes: Range<usize>| -> Vec<T> {
            let pairs = records().flat_map(|record| record[bytes.clone()].as_chunks().0);
            pairs.map(|&pair| from_bits(u16::from_le_bytes(pair))).collect()
        };
        let words = |bytes: Range<usize>| -> Vec<u32> {
            let words = records().flat_map(|record| record[bytes.clone()].as_chunks().0);
            words.map(|&word| u32::from_le_bytes(word)).collect()
        };
        let (a, b, answers) = (halves(A), halves(B), words(D));
        let before = Vec::from_iter(words(C).into_iter().map(f32::from_bits));

        let (rows, columns) = (a.as_chunks().0, b.as_chunks().0);
        let alone =
            |i: usize| T::add_products(before[i], &rows[i / 8], &columns[i / 128 * 8 + i % 8]);
        same(
            &Vec::from_iter((0..answers.len()).map(|i| alone(i).to_bits())),
            answers.iter().copied(),
        );

        let count = records().len();
        let (a, b) = (queue.upload_nd([count, 16, 16], &a)?, queue.upload_nd([count, 8, 16], &b)?);
        let mut sums = queue.upload_nd([count, 16, 8], &before)?;
        queue.launch(Launch::new(count, 32), recorded::<T>, (&a, &b, &mut sums))?;
        same(&Vec::from_iter(queue.download(&sums)?.into_iter().map(f32::to_bits)), answers);
        Ok(())
    }
}
