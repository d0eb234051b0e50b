//! The accesses to one element that a later one could still race with.
//!
//! A set is one word: a stamp, or the head of a list with the newest first. Elements that the
//! same threads have read share their list, so a tile that a whole block reads costs one.

use std::{iter, mem};

use super::order::Order;
use super::stamp::{Stamp, TICK, Time};
use crate::types::shape::MAX_THREADS;

/// The bit that marks a list. The number of its first node lies below.
const LIST: u64 = TICK / 2;
/// A list with this many accesses of one block names some threads twice, and is thinned out.
const MAX_IN_BLOCK: u32 = 2048;
/// The size of the cache `Sets::recent`.
const RECENT: usize = 32;
/// Below this many nodes, `Sets::shorten` is not worth its time.
const FEW_NODES: usize = 1 << 12;

/// Its top bits are the time of its newest access. All zeros are the empty set.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Set(u64);

impl Set {
    /// Whether it has an access from `floor` on. If so, all of them are.
    #[inline(always)]
    pub fn is_live(self, floor: Time) -> bool {
        self.0 >= floor
    }

    /// Whether it has one access at most.
    #[inline(always)]
    pub fn is_single(self) -> bool {
        self.node().is_none()
    }

    /// Whether it is one access, by the stamp's thread and at its time.
    #[inline(always)]
    pub fn has_same_thread_and_time(self, stamp: Stamp) -> bool {
        stamp.has_same_thread_and_time(Stamp(self.0))
    }

    #[inline(always)]
    fn node(self) -> Option<usize> {
        (self.0 & LIST != 0).then_some((self.0 % LIST) as usize)
    }
}

impl From<Stamp> for Set {
    #[inline(always)]
    fn from(stamp: Stamp) -> Self {
        Self(stamp.0)
    }
}

#[derive(Clone, Copy)]
struct Node {
    newest: Stamp,
    rest: Set,
    /// The reference count: how many sets and other nodes point to this one.
    owners: u32,
    /// How many of the list's accesses are of the newest one's block.
    in_block: u32,
}

/// The lists of one launch.
#[derive(Default)]
pub struct Sets {
    launch: Time,
    nodes: Vec<Node>,
    free: Vec<usize>,
    /// The nodes that were in use after the last `shorten`.
    kept: usize,
    /// The node that was last made at each source location, by a hash of that.
    recent: [u32; RECENT],
}

impl Sets {
    /// Forgets all lists, and keeps their memory.
    pub fn begin_launch(&mut self, launch: Time) {
        self.launch = launch;
        self.nodes.clear();
        self.free.clear();
        self.kept = 0;
    }

    /// Cuts each list short after an access that any later write races with, whenever their memory
    /// has doubled. So that memory grows with the elements, and not with the blocks that read them.
    pub fn shorten(&mut self, order: &Order) {
        if self.nodes.len() - self.free.len() < 2 * self.kept + FEW_NODES {
            return;
        }
        for index in 0..self.nodes.len() {
            let node = &mut self.nodes[index];
            if node.owners != 0 && order.is_stranded(node.newest) {
                let mut rest = mem::take(&mut node.rest);
                self.clear(&mut rest);
            }
        }
        // The loop visits the free nodes too, so its cost must be amortised over enough new ones.
        self.kept = (self.nodes.len() - self.free.len()).max(self.nodes.len() / 8);
    }

    #[inline(always)]
    fn split(&self, set: Set) -> (Stamp, Set) {
        match set.node() {
            Some(node) => (self.nodes[node].newest, self.nodes[node].rest),
            None => (Stamp(set.0), Set(0)),
        }
    }

    /// The newest access from `floor` on that passes the test.
    #[inline(always)]
    pub fn find(&self, mut set: Set, floor: Time, test: impl Fn(Stamp) -> bool) -> Option<Stamp> {
        while set.is_live(floor) {
            let (newest, rest) = self.split(set);
            if test(newest) {
                return Some(newest);
            }
            set = rest;
        }
        None
    }

    #[inline(always)]
    pub fn copy(&mut self, set: Set) -> Set {
        if let Some(node) = set.node().filter(|_| set.is_live(self.launch)) {
            self.nodes[node].owners += 1;
        }
        set
    }

    #[inline(always)]
    pub fn clear(&mut self, set: &mut Set) {
        let mut set = mem::take(set);
        while let Some(index) = set.node().filter(|_| set.is_live(self.launch)) {
            let node = &mut self.nodes[index];
            node.owners -= 1;
            if node.owners != 0 {
                return;
            }
            set = node.rest;
            self.free.push(index);
        }
    }

    /// Makes the stamp a set's only access.
    #[inline(always)]
    pub fn reset(&mut self, set: &mut Set, stamp: Stamp) {
        self.clear(set);
        *set = stamp.into();
    }

    /// Adds the running thread's access, in place of the newest ones that happen before it.
    /// Whatever races with one of those races with the new access too.
    #[inline(always)]
    pub fn add(&mut self, set: &mut Set, floor: Time, stamp: Stamp, order: &Order) {
        while set.is_live(floor) {
            let (newest, rest) = self.split(*set);
            if newest == stamp || order.is_stranded(newest) {
                return;
            }
            if !order.precedes(newest, stamp.thread()) {
                if !self.add_again(set, stamp) {
                    self.recent[hash(stamp)] = self.extend(set, stamp, order.block_start) as u32;
                }
                return;
            }
            let rest = self.copy(rest);
            self.clear(set);
            *set = rest;
        }
        self.reset(set, stamp);
    }

    /// Hash consing: if this access has just been added to an equal set, shares that set's new
    /// node. It returns whether it did.
    #[inline(always)]
    pub fn add_again(&mut self, set: &mut Set, newest: Stamp) -> bool {
        let index = self.recent[hash(newest)] as usize;
        let is_match =
            |node: &&mut Node| node.newest == newest && node.rest == *set && node.owners != 0;
        let Some(node) = self.nodes.get_mut(index).filter(is_match) else { return false };
        node.owners += 1;
        // The node owns the old list too, so that lives on.
        if let Some(old) = set.node().and_then(|old| self.nodes.get_mut(old)) {
            old.owners -= 1;
        }
        *set = list(newest, index);
        true
    }

    /// Puts a new node at the head of a set that is not empty.
    #[inline(never)]
    fn extend(&mut self, set: &mut Set, newest: Stamp, block_start: Time) -> usize {
        if self.in_block(*set, block_start) >= MAX_IN_BLOCK {
            self.thin_out(set, block_start);
        }
        let node =
            Node { newest, rest: *set, owners: 1, in_block: self.in_block(*set, block_start) + 1 };
        let index = self.free.pop().unwrap_or_else(|| {
            assert!(self.nodes.len() < LIST as usize, "check mode has no room for so many reads");
            self.nodes.push(node);
            self.nodes.len() - 1
        });
        (self.nodes[index], *set) = (node, list(newest, index));
        index
    }

    fn in_block(&self, set: Set, block_start: Time) -> u32 {
        if set.is_live(block_start) { set.node().map_or(1, |i| self.nodes[i].in_block) } else { 0 }
    }

    /// Keeps only the newest access of each thread of the running block.
    #[cold]
    fn thin_out(&mut self, set: &mut Set, block_start: Time) {
        let (mut rest, mut is_seen) = (*set, [false; MAX_THREADS]);
        let own = iter::from_fn(|| {
            if !rest.is_live(block_start) {
                return None;
            }
            let (newest, older) = self.split(rest);
            rest = older;
            Some(newest)
        });
        let kept: Vec<_> =
            own.filter(|it| !mem::replace(&mut is_seen[it.thread()], true)).collect();
        let rest = self.copy(rest);
        self.clear(set);
        *set = rest;
        for stamp in kept.into_iter().rev() {
            if *set == Set(0) {
                *set = stamp.into();
            } else {
                self.extend(set, stamp, block_start);
            }
        }
    }
}

#[inline(always)]
fn hash(stamp: Stamp) -> usize {
    stamp.0 as usize % RECENT
}

#[inline(always)]
fn list(newest: Stamp, node: usize) -> Set {
    Set(newest.0 & !(TICK - 1) | LIST | node as u64)
}
