//! A readers-writer lock over arrays' memory, so that calls from several threads take turns where
//! one writes what another uses.
//!
//! Calls run without the GIL, and Rust's borrows do not reach Python's arrays.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, ThreadId};

use crate::tensor::{Tensor, Use};
use crate::{AnyArray, lock};

static RUNNING: Mutex<Running> = Mutex::new(Running { claims: Vec::new(), waiters: 0 });
static RELEASED: Condvar = Condvar::new();

struct Running {
    claims: Vec<(ThreadId, Claim)>,
    waiters: usize,
}

/// A request to read or write one array.
#[derive(Clone)]
pub struct Claim {
    tensor: Arc<Tensor>,
    writes: bool,
}

impl Claim {
    pub fn of(array: &AnyArray<'_>) -> Self {
        Self { tensor: array.tensor.clone(), writes: array.writes }
    }

    fn as_use(&self) -> Use<'_> {
        Use { tensor: &self.tensor, writes: self.writes }
    }
}

/// A lock guard, whose drop releases the claims. They are borrowed, so that no tensor is dropped
/// while `RUNNING` is locked.
pub struct Taken<'a> {
    thread: ThreadId,
    claims: &'a [Claim],
}

/// Waits until all of the claims can be taken at once, which rules out a deadlock.
pub fn take(claims: &[Claim]) -> Taken<'_> {
    let thread = thread::current().id();
    let is_in_the_way = |(owner, held): &(ThreadId, Claim)| {
        *owner != thread && claims.iter().any(|claim| claim.as_use().conflicts_with(held.as_use()))
    };
    let mut running = lock(&RUNNING);
    while running.claims.iter().any(is_in_the_way) {
        running.waiters += 1;
        running = RELEASED.wait(running).unwrap_or_else(PoisonError::into_inner);
        running.waiters -= 1;
    }
    running.claims.extend(claims.iter().map(|claim| (thread, claim.clone())));
    Taken { thread, claims }
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        let mut running = lock(&RUNNING);
        running.claims.retain(|(owner, held)| {
            let is_held = |claim: &Claim| Arc::ptr_eq(&claim.tensor, &held.tensor);
            *owner != self.thread || !self.claims.iter().any(is_held)
        });
        if running.waiters != 0 {
            RELEASED.notify_all();
        }
    }
}
