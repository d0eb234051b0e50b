//! A *team* of neighbouring lanes, like CUB's logical warp, takes one piece, with a leaf for each
//! lane.
//!
//! A team without a piece works on an empty one, so that every lane reaches every shuffle.

use dx_std::prelude::*;

use super::{Job, LEAF, Scan, Span, leaf};
use crate::kernels::scan::start_of;
use crate::kernels::tile::{self, LANE_LEVELS};
use crate::kernels::tree::{self, Combine};

/// The calling thread's part in a launch.
struct Member {
    task: usize,
    /// Its index in its team, and the team's size.
    index: usize,
    team: usize,
}

impl Member {
    #[dx_device]
    fn of<T>(job: &Job<'_, T>) -> Self {
        let (thread, team_log) = (dx_global_idx_x!(), job.step.piece_log - LEAF.ilog2());
        let team = 1usize.wrapping_shl(team_log);
        Self { task: thread.wrapping_shr(team_log), index: thread & (team - 1), team }
    }

    /// The largest node of the team's tree that ends with this member's leaf, whose total is
    /// `total`. Only the first `len` values of the piece count.
    #[dx_device]
    fn node<T: Pod, O: Combine<T>>(&self, op: O, total: T, len: usize) -> T {
        tree::team_node::<T, O, LANE_LEVELS>(op, total, self.index, self.team, |i| i * LEAF < len)
    }
}

/// Sets each task's element of `out` to the total of its piece.
#[dx_device]
pub fn reduce<T: Pod, O: Combine<T>>(op: O, job: Job<'_, T>, out: &[DxCell<T>]) {
    // The host never launches this for a type that is too large for tiles.
    if const { tile::fits::<T>() } {
        let member = Member::of(&job);
        let piece = job.piece(member.task);
        let (values, first) = (job.values(piece.unwrap_or(Span::EMPTY)), member.index * LEAF);
        let own = tree::root(op, leaf(op, values, first), values.len().saturating_sub(first));
        let total = member.node(op, own, values.len());
        if piece.is_some() && member.index + 1 == member.team {
            out[member.task].set(op.decode(total));
        }
    }
}

#[dx_device]
pub fn scan<T: Pod, O: Combine<T>>(op: O, job: Job<'_, T>, scan: Scan<'_, T>) {
    if const { tile::fits::<T>() } {
        let member = Member::of(&job);
        let (piece, mut before) = match job.piece(member.task) {
            Some(piece) => (piece, start_of(op, scan.before, member.task)),
            None => (Span::EMPTY, op.identity()),
        };
        let first = member.index * LEAF;
        let leaf = leaf(op, job.values(piece), first);
        let node = member.node(op, tree::root(op, leaf, LEAF), piece.len);
        // The earlier members' leaves make one node for each set bit of this member's index.
        repeat!(for level in 0..LANE_LEVELS {
            let size = (warp::SIZE / 2) >> level;
            if size < member.team {
                let earlier =
                    warp::shuffle(warp::ALL, node, (warp::lane_id() & !size) | (size - 1));
                if member.index & size != 0 {
                    before = op.combine(before, earlier);
                }
            }
        });
        scan.store(op, piece, first, leaf, before);
    }
}
