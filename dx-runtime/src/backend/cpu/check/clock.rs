//! A vector clock with room for every thread of a grid.
//!
//! It is a persistent binary trie. Copies share their nodes, so a join visits only those that
//! differ.

use std::rc::Rc;

use super::stamp::Time;

/// For each key, which stands for a thread, a time. The thread's accesses before that time happen
/// before the clock's holder.
#[derive(Clone, Default)]
pub struct Clock(Option<Rc<Node>>);

enum Node {
    Leaf(usize, Time),
    /// The subtrees for the two values of the key's next bit, from the lowest bit up.
    Fork([Clock; 2]),
}

impl Clock {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, key: usize) -> Time {
        let (mut clock, mut bits) = (self, key);
        loop {
            match clock.0.as_deref() {
                Some(Node::Fork(halves)) => (clock, bits) = (&halves[bits & 1], bits >> 1),
                Some(&Node::Leaf(own, time)) if own == key => return time,
                _ => return 0,
            }
        }
    }

    pub fn raise(&mut self, key: usize, time: Time) {
        if self.get(key) < time {
            self.join(&Self(Some(Rc::new(Node::Leaf(key, time)))));
        }
    }

    pub fn join(&mut self, other: &Self) {
        *self = self.joined(other, 0);
    }

    fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    /// The pointwise maximum. It reuses an operand's subtree wherever it can, to keep nodes shared.
    fn joined(&self, other: &Self, depth: u32) -> Self {
        match (self.0.as_deref(), other.0.as_deref()) {
            (None, _) => other.clone(),
            _ if other.is_empty() || self.is(other) => self.clone(),
            (Some(Node::Leaf(a, early)), Some(Node::Leaf(b, late))) if a == b => {
                if early < late { other } else { self }.clone()
            }
            _ => {
                let (own, others) = (self.halves(depth), other.halves(depth));
                let both = [0, 1].map(|i| own[i].joined(&others[i], depth + 1));
                let is_whole =
                    |halves: &[Self; 2]| both[0].is(&halves[0]) && both[1].is(&halves[1]);
                if is_whole(&own) {
                    self.clone()
                } else if is_whole(&others) {
                    other.clone()
                } else {
                    Self(Some(Rc::new(Node::Fork(both))))
                }
            }
        }
    }

    fn halves(&self, depth: u32) -> [Self; 2] {
        match self.0.as_deref() {
            Some(Node::Fork(halves)) => halves.clone(),
            Some(Node::Leaf(key, _)) if key >> depth & 1 == 0 => [self.clone(), Self(None)],
            _ => [Self(None), self.clone()],
        }
    }
}
