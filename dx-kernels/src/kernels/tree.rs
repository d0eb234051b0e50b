//! The one order in which values are combined, whatever the device and the shape.
//!
//! Values are the leaves of a binary tree, whose nodes each cover an aligned run of 2^k of them.
//! A reduction is the root. The combination of the first `i` values starts from the identity, and
//! takes in one node for each set bit of `i`, from the highest.

use core::marker::PhantomData;

use dx_std::prelude::*;

use crate::Operator;

/// An associative operation as a value, since a closure's has captures.
pub trait Combine<T>: Copy {
    /// If not, a scan's waits need no way out.
    const MAY_PANIC: bool;

    fn identity(self) -> T;

    fn combine(self, left: T, right: T) -> T;
}

/// The operation of an [`Operator`].
pub struct Static<O>(PhantomData<O>);

impl<O> Static<O> {
    pub const NEW: Self = Self(PhantomData);
}

impl<O> Clone for Static<O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<O> Copy for Static<O> {}

impl<T: Pod, O: Operator<T>> Combine<T> for Static<O> {
    const MAY_PANIC: bool = O::__MAY_PANIC;

    #[dx_device]
    fn identity(self) -> T {
        O::IDENTITY
    }

    #[dx_device]
    fn combine(self, left: T, right: T) -> T {
        O::combine(left, right)
    }
}

/// A node that may lack its right half.
#[dx_device]
fn join<T: Pod, O: Combine<T>>(op: O, left: T, right: T, has_right: bool) -> T {
    if has_right { op.combine(left, right) } else { left }
}

/// Gives for each leaf the largest node that ends with it. Only the first `present` leaves count.
#[dx_device]
pub fn nodes<T: Pod, O: Combine<T>, const N: usize>(
    op: O,
    mut values: [T; N],
    present: usize,
) -> [T; N] {
    dx_unroll!(for i in 0..N {
        for level in 0..i.trailing_ones() {
            let left = i - (1 << level);
            values[i] = join(op, values[left], values[i], left + 1 < present);
        }
    });
    values
}

#[dx_device]
pub fn root<T: Pod, O: Combine<T>, const N: usize>(op: O, values: [T; N], present: usize) -> T {
    nodes::<T, O, N>(op, values, present)[N - 1]
}

/// The combination of all that precedes each leaf, from that of the first.
#[dx_device]
pub fn prefixes<T: Pod, O: Combine<T>, const N: usize>(op: O, nodes: [T; N], before: T) -> [T; N] {
    let mut prefixes = [before; N];
    dx_unroll!(for i in 1..N {
        prefixes[i] = op.combine(prefixes[i & (i - 1)], nodes[i - 1]);
    });
    prefixes
}

/// [`nodes`] with a leaf in each of the first `2^LEVELS` lanes. The whole warp must call it.
#[dx_device]
pub fn lane_node<T: Pod, O: Combine<T>, const LEVELS: usize>(
    op: O,
    mut value: T,
    present: usize,
) -> T {
    let lane = dx_thread_idx_x!() % warp::SIZE;
    repeat!(for level in 0..LEVELS {
        let (width, ends_node) = (1 << level, (2 << level) - 1);
        let left = warp::shuffle_xor(warp::ALL, value, width);
        if lane & ends_node == ends_node {
            value = join(op, left, value, lane + 1 - width < present);
        }
    });
    value
}

/// The nodes that still lack a right sibling, as one thread takes in leaves from left to right.
pub struct Path<T> {
    /// Each node, and the combination of all that precedes it.
    open: [(T, T); Path::DEPTH],
    leaves: usize,
}

impl Path<()> {
    /// It takes fewer than 2^DEPTH leaves.
    pub const DEPTH: usize = 12;
}

impl<T: Pod> Path<T> {
    #[dx_device]
    pub fn new(blank: T) -> Self {
        Self { open: [(blank, blank); Path::DEPTH], leaves: 0 }
    }

    /// Takes in a leaf and what precedes it, and gives the largest node that ends there, likewise.
    #[dx_device]
    pub fn push<O: Combine<T>>(&mut self, op: O, mut node: T, mut before: T) -> (T, T) {
        let levels = self.leaves.trailing_ones() as usize;
        for &(left, earlier) in &self.open[..levels] {
            (node, before) = (op.combine(left, node), earlier);
        }
        self.open[levels] = (node, before);
        self.leaves += 1;
        (node, before)
    }

    #[dx_device]
    pub fn root<O: Combine<T>>(&self, op: O) -> T {
        let levels = (0..Path::DEPTH).filter(|level| self.leaves >> level & 1 != 0);
        let nodes = levels.map(|level| self.open[level].0);
        nodes.reduce(|right, left| op.combine(left, right)).unwrap_or(op.identity())
    }
}
