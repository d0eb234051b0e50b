//! Which boxes of a rank's fields go where in an exchange.
//!
//! Each face, edge and corner goes straight to its neighbour. Passing them on one axis after
//! another would take fewer messages, but a round trip through the device for each axis.

use std::array;
use std::ops::Range;

use crate::layout::{Cells, Partition, count};

/// A slab this thick along the last axis lets a warp's loads coalesce.
const COALESCED_CELLS: usize = 32;

/// A box that goes to another rank, or comes from one.
pub struct Message<const N: usize> {
    pub rank: usize,
    pub cells: Cells<N>,
    /// Its step of -1, 0 or 1 along each axis, from the sender to the receiver.
    pub direction: [isize; N],
}

/// A box that wraps around to the rank's own halo.
pub struct Wrap<const N: usize> {
    pub from: Cells<N>,
    pub to: Cells<N>,
}

pub struct Routes<const N: usize> {
    /// `outgoing` and `incoming` are both sorted by direction, so two ranks agree on the order of
    /// the messages between them.
    pub outgoing: Vec<Message<N>>,
    pub incoming: Vec<Message<N>>,
    pub wraps: Vec<Wrap<N>>,
    /// Disjoint slabs of the rank's own cells, which hold all that other ranks need.
    pub boundary: Vec<Cells<N>>,
    /// The rest of those cells.
    pub interior: Option<Cells<N>>,
}

impl<const N: usize> Routes<N> {
    pub fn new(partition: &Partition<N>, rank: usize, is_gpu: bool) -> Self {
        let (owned, halo) = (partition.owned_cells(rank), partition.layout.halo);
        // Along an axis that a box does not cross, it includes the boundary values past either end.
        let alongside: Cells<N> = array::from_fn(|axis| {
            let margin = |step| match partition.face_neighbour(rank, axis, step) {
                Some(_) => 0,
                None => halo[axis],
            };
            owned[axis].start - margin(-1)..owned[axis].end + margin(1)
        });

        let (mut outgoing, mut incoming, mut wraps) = (Vec::new(), Vec::new(), Vec::new());
        for direction in directions(halo) {
            let leaving = || -> Cells<N> {
                array::from_fn(|axis| match direction[axis] {
                    -1 => owned[axis].start..owned[axis].start + halo[axis],
                    1 => owned[axis].end - halo[axis]..owned[axis].end,
                    _ => alongside[axis].clone(),
                })
            };
            let arriving: Cells<N> = array::from_fn(|axis| match direction[axis] {
                -1 => owned[axis].end..owned[axis].end + halo[axis],
                1 => 0..halo[axis],
                _ => alongside[axis].clone(),
            });
            let to = partition.neighbour(rank, direction);
            if to.is_some_and(|to| partition.wraps_on_device(rank, to)) {
                wraps.push(Wrap { from: leaving(), to: arriving });
                continue;
            }
            if let Some(to) = to {
                outgoing.push(Message { rank: to, cells: leaving(), direction });
            }
            if let Some(from) = partition.neighbour(rank, direction.map(|step| -step)) {
                incoming.push(Message { rank: from, cells: arriving, direction });
            }
        }
        let (boundary, interior) = peel_boundary(partition, rank, is_gpu);
        Self { outgoing, incoming, wraps, boundary, interior }
    }
}

/// Every step to a neighbour, along the axes that have a halo.
fn directions<const N: usize>(halo: [usize; N]) -> impl Iterator<Item = [isize; N]> {
    let direction = |number: usize| -> [isize; N] {
        array::from_fn(|axis| (number / 3usize.pow(axis as u32) % 3) as isize - 1)
    };
    (0..3usize.pow(N as u32)).map(direction).filter(move |direction| {
        *direction != [0; N] && (0..N).all(|axis| direction[axis] == 0 || halo[axis] != 0)
    })
}

/// Cuts a slab off each face of the rank's cells that lies against another rank.
fn peel_boundary<const N: usize>(
    partition: &Partition<N>,
    rank: usize,
    is_gpu: bool,
) -> (Vec<Cells<N>>, Option<Cells<N>>) {
    let (mut slabs, mut rest) = (Vec::new(), partition.owned_cells(rank));
    for axis in (0..N).filter(|&axis| partition.layout.halo[axis] != 0) {
        let mut thickness = partition.layout.halo[axis];
        if is_gpu && axis == N - 1 {
            thickness = thickness.max(COALESCED_CELLS.min(rest[axis].len() / 4));
        }
        for step in [-1, 1] {
            let neighbour = partition.face_neighbour(rank, axis, step);
            if neighbour.is_none_or(|other| partition.wraps_on_device(rank, other)) {
                continue;
            }
            let (mut slab, Range { start, end }) = (rest.clone(), rest[axis].clone());
            let thickness = thickness.min(end - start);
            (slab[axis], rest[axis]) = if step < 0 {
                (start..start + thickness, start + thickness..end)
            } else {
                (end - thickness..end, start..end - thickness)
            };
            slabs.push(slab);
        }
    }
    slabs.retain(|slab| count(slab) != 0);
    (slabs, Some(rest).filter(|rest| count(rest) != 0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Layout;

    fn holds(cells: &Cells<3>, cell: [usize; 3]) -> bool {
        (0..3).all(|axis| cells[axis].contains(&cell[axis]))
    }

    #[test]
    fn the_boundary_and_the_interior_tile_a_ranks_cells() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut tried = 0;
        while tried < 300 {
            let layout = Layout::new([rng.usize(1..7), rng.usize(1..7), rng.usize(1..40)])
                .halo([(); 3].map(|()| rng.usize(..3)))
                .periodic([(); 3].map(|()| rng.bool()));
            let size = rng.usize(1..13);
            let Ok(partition) = layout.partition(size) else { continue };
            tried += 1;
            let rank = rng.usize(..size);
            let (routes, owned) =
                (Routes::new(&partition, rank, rng.bool()), partition.owned_cells(rank));
            for cell in (0..12 * 12 * 45).map(|i| [i / 540, i / 45 % 12, i % 45]) {
                let parts = routes.boundary.iter().chain(&routes.interior);
                let times = parts.filter(|part| holds(part, cell)).count();
                assert_eq!(
                    times,
                    usize::from(holds(&owned, cell)),
                    "{partition:?} {rank} {cell:?}"
                );
                let is_sent = routes.outgoing.iter().any(|message| holds(&message.cells, cell));
                assert!(!is_sent || !routes.interior.iter().any(|interior| holds(interior, cell)));
            }
        }
    }
}
