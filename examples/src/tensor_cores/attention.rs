//! Fused attention, in the manner of FlashAttention-2: the matrix of scores is never stored.

use core::f32::consts::LOG2_E;

use dx_runtime::prelude::*;
use dx_runtime::{NdBuffer, Result};
use dx_std::prelude::*;
use dx_std::tile::{Column, Left, Right, Side, Size, Tile};
use dx_std::{Pipeline, Window};
use half::bf16;

/// The length of each query, key and value.
pub const HEAD: usize = 128;
/// The keys that one step takes. The bits of the result depend on it.
const KEYS: usize = 64;
/// A weight may grow to `2^SLACK` before its row is rescaled, which makes rescaling rare.
const SLACK: f32 = 8.0;

type Heads<'a, T> = NdSlice<'a, T, 3>;

/// Queues `out = softmax(q · kᵀ / √HEAD) · v`. Each array has the shape `[heads, tokens, HEAD]`.
pub fn attention(
    queue: &Queue,
    [q, k, v]: [&NdBuffer<bf16, 3>; 3],
    out: &mut NdBuffer<bf16, 3>,
) -> Result<()> {
    let [heads, tokens, _] = q.shape();
    let grid = |queries| (tokens.div_ceil(queries), heads);
    if super::has_shared_room(queue, 72) {
        queue.launch(Launch::new(grid(128), 128), pipelined, (q, k, v, out))
    } else {
        queue.launch(Launch::new(grid(32), 64), portable, (q, k, v, out))
    }
}

#[dx_global(block = 64)]
fn portable(q: Heads<bf16>, k: Heads<bf16>, v: Heads<bf16>, out: Heads<DxCell<bf16>>) {
    attend::<32, 16, 1>(q, k, v, out);
}

#[dx_global(block = 128, registers = 255, cuda_only)]
fn pipelined(q: Heads<bf16>, k: Heads<bf16>, v: Heads<bf16>, out: Heads<DxCell<bf16>>) {
    attend::<128, 32, 2>(q, k, v, out);
}

/// A block takes `QUERIES` queries of one head through all of that head's keys, and each of its
/// warps takes `ROWS` of those queries.
#[dx_device]
fn attend<const QUERIES: usize, const ROWS: usize, const STAGES: usize>(
    q: Heads<bf16>,
    k: Heads<bf16>,
    v: Heads<bf16>,
    out: Heads<DxCell<bf16>>,
) where
    Size<ROWS>: Side,
{
    let (head, first, row) = (dx_block_idx_y!(), dx_block_idx_x!() * QUERIES, warp::id() * ROWS);
    let (q, k, v) = (q.matrix(head), k.matrix(head), v.matrix(head));
    // The queries stay in shared memory, since the sums take most of the registers.
    let mut queries = Pipeline::<1, _>::new(1, |_| Window::<_, QUERIES, HEAD>::new(q, [first, 0]));
    let Some(queries) = queries.next() else { return };
    // Keys and values take turns in the stages.
    let tokens = k.shape()[0];
    let mut stages = Pipeline::<STAGES, _>::new(2 * tokens.div_ceil(KEYS), |step| {
        Window::<_, KEYS, HEAD>::new(if step % 2 == 0 { k } else { v }, [step / 2 * KEYS, 0])
    });

    // This is an online softmax in base 2. A row's weights are relative to its `top`, which is at
    // most `SLACK` below its largest scaled score so far.
    let scale = LOG2_E / (HEAD as f32).sqrt();
    let (mut top, mut total) = (Column::splat(f32::MIN), Column::splat(0.0f32));
    let mut mix = Tile::<f32, ROWS, HEAD>::splat(0.0);
    let mut left = tokens;
    while let Some(keys) = stages.next() {
        let mut scores = Tile::<f32, ROWS, KEYS>::splat(0.0);
        let keys = Right::<_, HEAD, KEYS>::load(keys.transposed(), [0, 0]);
        scores.add_product::<_, HEAD>(&Left::<bf16, ROWS, HEAD>::load(queries, [row, 0]), &keys);
        let mut largest = scores.reduce_rows(math::max);
        if left < KEYS {
            // The last step reaches past the last key.
            scores = scores
                .map_indexed(|[_, key], score| if key < left { score } else { f32::NEG_INFINITY });
            largest = scores.reduce_rows(math::max);
        }
        left = left.saturating_sub(KEYS);

        let largest = largest.map(|score| score * scale);
        let new_top =
            top.zip(&largest, |top, largest| if largest > top + SLACK { largest } else { top });
        let fall = top.zip(&new_top, |old, new| old - new);
        if fall.any(|fall| fall != 0.0) {
            let fade = fall.map(coarse_exp2);
            total = total.zip(&fade, |total, fade| total * fade);
            mix = mix.zip_rows(&fade, |sum, fade| sum * fade);
            top = new_top;
        }

        let Some(values) = stages.next() else { break };
        let weights = scores.zip_rows(&top, |score, top| coarse_exp2(score.mul_add(scale, -top)));
        total = total.zip(&weights.reduce_rows(|a, b| a + b), |a, b| a + b);
        mix.add_product::<_, KEYS>(
            &weights.to_left::<bf16>(),
            &Right::<_, KEYS, HEAD>::load(values, [0, 0]),
        );
    }
    let mean = mix.zip_rows(&total.map(|total| 1.0 / total), |sum, share| sum * share);
    mean.convert::<bf16>().store_clipped(out.matrix(head), [first + row, 0], |_, value| value);
}

/// `2^x` to 13 bits, for an `x` below 128. That is more than a `bf16` keeps, and takes half
/// the instructions of `math::exp2`.
#[dx_device]
fn coarse_exp2(x: f32) -> f32 {
    // Adding this rounds `x` to an integer, and leaves the exponent of `2^x` in the low bits.
    const SHIFTER: f32 = (3 << 22) as f32 + 127.0;
    let x = if x < -127.0 { -127.0 } else { x };
    let shifted = x + SHIFTER;
    let rest = x - (shifted - SHIFTER);
    let fraction = rest.mul_add(rest.mul_add(rest.mul_add(0.055_009, 0.242_211), 0.693_283), 1.0);
    fraction * f32::from_bits(shifted.to_bits() << 23)
}
