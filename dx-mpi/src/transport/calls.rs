//! Noticing that two ranks have made different collective calls, which would hang the job or
//! deliver the wrong bytes.
//!
//! Each rank keeps a *signature*: a hash of all its calls so far, with their grids and types. Data
//! moves only between equal signatures, so ranks that differ end up blocked. A rank that has waited
//! for a while reports its call to the next rank in a ring, which compares that with its own call
//! of the same number. If any two ranks differ then two neighbours in the ring do, so one of them
//! notices.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

/// How many calls a rank remembers. No rank gets this far ahead of another that is stuck.
const HISTORY: usize = 1 << 12;

#[derive(Clone, Copy)]
pub enum Call {
    Grid,
    AllGather,
    Sum,
    Exchange,
    Gather,
    Scatter,
    Return,
}

/// What a rank does in each [`Call`], indexed by its discriminant.
const DESCRIPTIONS: [&str; 7] = [
    "calls `grid`",
    "calls `all_gather` or `all_reduce`",
    "calls `sum`",
    "calls `exchange` or `update`",
    "calls `gather`",
    "calls `scatter`",
    "returns",
];

/// A call's number, from 1, its kind, and the signature up to and including it.
pub type Report = [u64; 3];

#[derive(Default)]
pub struct Calls {
    hasher: DefaultHasher,
    /// The rank's last `HISTORY` calls, with the latest first.
    recent: VecDeque<Report>,
    is_current_reported: bool,
    /// The last report of the previous rank.
    pub received: Option<Report>,
}

impl Calls {
    pub fn begin(&mut self, call: Call) {
        let number = self.recent.front().map_or(1, |[number, ..]| number + 1);
        self.recent.push_front([number, call as u64, 0]);
        self.recent.truncate(HISTORY);
        self.is_current_reported = false;
        self.describe(call as u64);
    }

    /// Adds something on which all ranks must agree to the signature, before the call sends
    /// anything.
    pub fn describe(&mut self, detail: impl Hash) {
        detail.hash(&mut self.hasher);
        let [.., signature] = &mut self.recent[0];
        *signature = self.hasher.finish();
    }

    pub fn signature(&self) -> u64 {
        self.hasher.finish()
    }

    /// The report of the current call, unless it has been taken already.
    pub fn take_report(&mut self) -> Option<Report> {
        if self.is_current_reported {
            return None;
        }
        self.is_current_reported = true;
        Some(self.recent[0])
    }

    pub fn has_previous_rank_returned(&self) -> bool {
        self.received.is_some_and(|[_, kind, _]| kind == Call::Return as u64)
    }

    /// Says how the previous rank's report differs from this rank's call of that number, if it
    /// does.
    pub fn mismatch(&self, previous_rank: usize) -> Option<String> {
        let other @ [number, other_kind, _] = self.received?;
        let [current, ..] = self.recent[0];
        let own @ [_, own_kind, _] = *self.recent.get(current.checked_sub(number)? as usize)?;
        if own == other {
            return None;
        }
        let other_does = if own_kind == other_kind {
            "does too, but has passed another grid, field or type, now or earlier"
        } else {
            DESCRIPTIONS[other_kind as usize]
        };
        Some(format!(
            "after {} collective calls it {}, and rank {previous_rank} {other_does}; every rank \
             must make the same calls in the same order",
            number - 1,
            DESCRIPTIONS[own_kind as usize],
        ))
    }
}
