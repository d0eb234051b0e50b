//! Each thread works alone through its tasks' pieces, a leaf at a time.

use dx_std::prelude::*;

use super::{Job, LEAF, Scan, leaf};
use crate::kernels::run;
use crate::kernels::scan::start_of;
use crate::kernels::tree::{self, Combine, Path};

/// Sets each task's element of `out` to the total of its piece.
#[dx_device]
pub fn reduce<T: Pod, O: Combine<T>>(op: O, job: Job<'_, T>, out: &[DxCell<T>]) {
    let mut path = Path::new(op.identity());
    for task in run(dx_global_idx_x!(), job.step.batch, job.step.tasks) {
        let Some(piece) = job.piece(task) else { continue };
        let values = job.values(piece);
        path.clear();
        for first in (0..values.len()).step_by(LEAF) {
            let total = tree::root(op, leaf(op, values, first), values.len() - first);
            path.push(op, total, op.identity());
        }
        out[task].set(op.decode(path.root(op)));
    }
}

#[dx_device]
pub fn scan<T: Pod, O: Combine<T>>(op: O, job: Job<'_, T>, scan: Scan<'_, T>) {
    let mut path = Path::new(op.identity());
    for task in run(dx_global_idx_x!(), job.step.batch, job.step.tasks) {
        let Some(piece) = job.piece(task) else { continue };
        let (values, mut before) = (job.values(piece), start_of(op, scan.before, task));
        path.clear();
        for first in (0..values.len()).step_by(LEAF) {
            let leaf = leaf(op, values, first);
            scan.store(op, piece, first, leaf, before);
            let (node, earlier) = path.push(op, tree::root(op, leaf, LEAF), before);
            before = op.combine(earlier, node);
        }
    }
}
