//! The tiled transpose.

use dx_bench::transpose::{ROWS, TILE, transpose};

use super::prelude::*;

pub fn run(suite: &mut Suite) {
    let n = suite.scale.pick([8192, 4096, 75]);
    let matrix = data::random(n * n, 1, data::signed);
    let shape = Shape { block: [TILE, ROWS], ..Shape::cover([n, n], [TILE, TILE]) };

    suite.row("transpose", Groups::BARRIER, |on| {
        let from = on.queue.upload(&matrix)?;
        on.race_into(
            n * n,
            |to| on.queue.launch(shape.launch(), transpose, (n, n, &from, to)),
            |to| {
                let side = Argument::size(n);
                let arguments = [side, side, on.memory(&from)?, on.memory(to)?];
                // SAFETY: both matrices have that side.
                unsafe { on.peer("transpose", shape, &arguments, || rayon(on, n, &from, to)) }
            },
            |to| check::transpose(n, &matrix, to),
        )
    });
}

/// The transpose of a square matrix, tile by tile.
pub fn rayon(on: &Target, n: usize, from: &Buffer<f32>, to: &mut Buffer<f32>) -> Result<()> {
    let from = on.host(from)?;
    in_parts!(on.host_mut(to)?, TILE * n, |start, to| {
        // The tile is copied, since in the matrix its rows would map to the same cache sets.
        let mut tile = [[0.0; TILE]; TILE];
        for (left, band) in (start / n..).step_by(TILE).zip(to.chunks_mut(TILE * n)) {
            let width = band.len() / n;
            for (top, rows) in (0..).step_by(TILE).zip(from.chunks(TILE * n)) {
                for (line, row) in tile.iter_mut().zip(rows.chunks(n)) {
                    line[..width].copy_from_slice(&row[left..][..width]);
                }
                for (x, row) in (0..TILE).zip(band.chunks_mut(n)) {
                    row[top..].iter_mut().zip(&tile).for_each(|(to, line)| *to = line[x]);
                }
            }
        }
    })
}
