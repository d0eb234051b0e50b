//! The one order in which values are combined, whatever the device and the shape.
//!
//! Values are the leaves of a binary tree, whose nodes each cover an aligned run of 2^k of them.
//! A reduction is the root. The combination of the first `i` values starts from the identity, and
//! takes in one node for each set bit of `i`, from the highest.

use core::marker::PhantomData;

use dx_std::prelude::*;

use super::array_of;
use crate::Operator;

/// An associative operation. Unlike an [`Operator`] it is a value, so it can hold a closure's
/// captures.
pub trait Combine<T: Copy>: Copy {
    /// Whether `combine` can panic. If it cannot, a scan's look-back need not check for a panic.
    const MAY_PANIC: bool;

    /// Whether [`encode`](Self::encode) changes a value. If not, the build need not unroll its
    /// calls.
    const ENCODES: bool = false;

    fn identity(self) -> T;

    fn combine(self, left: T, right: T) -> T;

    /// Turns a value from memory into the form that `identity` and `combine` work on.
    #[dx_device]
    fn encode(self, value: T) -> T {
        value
    }

    #[dx_device]
    fn encode_all<const N: usize>(self, values: [T; N]) -> [T; N] {
        if const { Self::ENCODES } {
            array_of(values[0], |i| self.encode(values[i]))
        } else {
            values
        }
    }

    /// Undoes [`encode`](Self::encode), for a result that goes to memory.
    #[dx_device]
    fn decode(self, value: T) -> T {
        value
    }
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

/// The parent of two nodes, of which the right one may lie past the end.
#[dx_device]
fn join<T: Pod, O: Combine<T>>(op: O, left: T, right: T, has_right: bool) -> T {
    if has_right { op.combine(left, right) } else { left }
}

/// The up-sweep: for each leaf, the largest node that ends with it. Only the first `present` leaves
/// count.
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

/// The pairwise reduction of the first `present` values.
#[dx_device]
pub fn root<T: Pod, O: Combine<T>, const N: usize>(op: O, values: [T; N], present: usize) -> T {
    nodes::<T, O, N>(op, values, present)[N - 1]
}

/// The down-sweep: the exclusive prefix of each leaf, given the first one's in `before`.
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
pub fn lane_node<T: Pod, O: Combine<T>, const LEVELS: usize>(op: O, value: T, present: usize) -> T {
    let lane = dx_thread_idx_x!() % warp::SIZE;
    team_node::<T, O, LEVELS>(op, value, lane, 1 << LEVELS, |leaf| leaf < present)
}

/// [`nodes`] by shuffles, in each team of `team` neighbouring lanes. `team` is a power of two up to
/// `2^LEVELS`, and `value` is leaf number `index`. The whole warp must call it, with one `team`.
#[dx_device]
pub fn team_node<T: Pod, O: Combine<T>, const LEVELS: usize>(
    op: O,
    mut value: T,
    index: usize,
    team: usize,
    is_present: impl Fn(usize) -> bool,
) -> T {
    repeat!(for level in 0..LEVELS {
        let (width, ends_node) = (1 << level, (2 << level) - 1);
        if width < team {
            let left = warp::shuffle_xor(warp::ALL, value, width);
            if index & ends_node == ends_node {
                value = join(op, left, value, is_present(index + 1 - width));
            }
        }
    });
    value
}

/// The state of a pairwise reduction or scan that one thread does from left to right: a stack of
/// the nodes that still lack a right sibling.
pub struct Path<T> {
    /// The open node of each level, and its exclusive prefix.
    open: [(T, T); Path::DEPTH],
    leaves: usize,
}

impl Path<()> {
    /// It takes fewer than 2^DEPTH leaves.
    pub const DEPTH: usize = 12;
}

impl<T: Pod> Path<T> {
    #[dx_device]
    pub fn new(padding: T) -> Self {
        Self { open: [(padding, padding); Path::DEPTH], leaves: 0 }
    }

    /// Starts again with no leaves.
    #[dx_device]
    pub fn clear(&mut self) {
        self.leaves = 0;
    }

    /// Takes in a leaf with its exclusive prefix. Returns the largest node that ends with that
    /// leaf, and that node's exclusive prefix.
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

    /// The reduction of all the leaves so far.
    #[dx_device]
    pub fn root<O: Combine<T>>(&self, op: O) -> T {
        if self.leaves == 0 {
            return op.identity();
        }
        // There is an open node for each set bit of `leaves`, and the smallest is the rightmost.
        let lowest = |levels: usize| self.open[levels.trailing_zeros() as usize].0;
        let (mut root, mut levels) = (lowest(self.leaves), self.leaves & (self.leaves - 1));
        while levels != 0 {
            root = op.combine(lowest(levels), root);
            levels &= levels - 1;
        }
        root
    }
}
