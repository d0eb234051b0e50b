//! Every call of MPI. All are non-blocking, so that a rank can look for a mismatch while it waits.

mod bytes;
mod calls;

use std::cell::RefCell;
use std::fmt::Display;
use std::hash::Hash;
use std::io::Write;
use std::time::{Duration, Instant};

use mpi::collective::SystemOperation;
use mpi::datatype::SystemDatatype;
use mpi::environment::Universe;
use mpi::request::{self, LocalScope, Request};
use mpi::topology::{Process, SimpleCommunicator};
use mpi::traits::*;
use mpi::{Tag, Threading};

pub use bytes::{Byte, Incoming, Outgoing, bytes, bytes_mut};
pub use calls::Call;
use calls::{Calls, Report};

/// The tag of a [`Report`], which is the largest that every MPI allows. Data takes a smaller tag,
/// from the rank's signature.
const REPORT: Tag = 32_767;
const WAIT_BEFORE_REPORT: Duration = Duration::from_millis(200);
/// MPI counts a message's elements in an `int`.
const MAX_MESSAGE_BYTES: usize = 1 << 30;

// SAFETY: a `Byte` has the layout of a `u8`, and MPI only copies it.
unsafe impl Equivalence for Byte {
    type Out = SystemDatatype;

    fn equivalent_datatype() -> SystemDatatype {
        u8::equivalent_datatype()
    }
}

pub struct Transport {
    pub rank: usize,
    pub size: usize,
    /// The rank's number among those on its machine.
    pub local_rank: usize,
    /// A duplicate of `MPI_COMM_WORLD`, so that no message of the user's can match one of dx's.
    communicator: SimpleCommunicator,
    calls: RefCell<Calls>,
    /// Dropping it finalises MPI, so it comes after the communicator.
    _universe: Universe,
}

impl Transport {
    pub fn start() -> Self {
        // Drivers and the CPU backend have threads, but only this one calls MPI.
        let (universe, _) = mpi::initialize_with_threading(Threading::Funneled).expect(
            "MPI starts only once in a process; call `dx_mpi::run` once, and not `mpi::initialize`",
        );
        let communicator = universe.world().duplicate();
        Self {
            rank: communicator.rank() as usize,
            size: communicator.size() as usize,
            local_rank: communicator.split_shared(0).rank() as usize,
            communicator,
            calls: RefCell::default(),
            _universe: universe,
        }
    }

    pub fn begin(&self, call: Call) {
        self.calls.borrow_mut().begin(call);
    }

    /// Adds something on which all ranks must agree to the current call.
    pub fn describe(&self, detail: impl Hash) {
        self.calls.borrow_mut().describe(detail);
    }

    /// Sends and receives all the messages at once. Those between two ranks match in their order.
    ///
    /// An empty message is sent too, so that a rank with nothing to receive still waits for a
    /// neighbour that has made another call.
    pub fn transfer(&self, outgoing: Vec<Outgoing<'_>>, incoming: Vec<Incoming<'_>>) {
        let tag = (self.calls.borrow().signature() % REPORT as u64) as Tag;
        request::scope(|scope| {
            let mut requests = Vec::new();
            for Incoming { from, mut data } in incoming {
                for len in part_lengths(data.len()) {
                    let part = data.split_off_mut(..len).expect("the parts add up to the message");
                    requests
                        .push(self.process(from).immediate_receive_into_with_tag(scope, part, tag));
                }
            }
            for Outgoing { to, mut data } in outgoing {
                for len in part_lengths(data.len()) {
                    let part = data.split_off(..len).expect("the parts add up to the message");
                    requests.push(self.process(to).immediate_send_with_tag(scope, part, tag));
                }
            }
            requests.into_iter().for_each(|request| self.wait(request));
        });
    }

    /// Fills `all` with every rank's `own`, in the order of the ranks.
    pub fn all_gather(&self, own: &[Byte], all: &mut [Byte]) {
        self.checked_barrier();
        request::scope(|scope| {
            self.wait(self.communicator.immediate_all_gather_into(scope, own, all));
        });
    }

    /// The sum over the ranks of each element.
    pub fn all_sum(&self, own: &[i64]) -> Vec<i64> {
        self.checked_barrier();
        let mut sums = vec![0; own.len()];
        request::scope(|scope| {
            let sum = SystemOperation::sum();
            self.wait(self.communicator.immediate_all_reduce_into(scope, own, &mut sums[..], sum));
        });
        sums
    }

    /// Waits for all ranks to finish, and finalises MPI.
    pub fn finish(self) {
        self.begin(Call::Return);
        // Open MPI can hang if one rank aborts while another finalises.
        self.checked_barrier();
        // No report may be left unreceived, and this one is the last.
        self.report();
        while !self.calls.borrow().has_previous_rank_returned() {
            self.poll();
        }
    }

    /// Ends the whole job.
    pub fn abort(&self, why: impl Display) -> ! {
        // One write keeps the line whole among those of other ranks. MPI_Abort flushes nothing.
        let line = format!("dx-mpi: rank {} of {} has failed: {why}\n", self.rank, self.size);
        let _ = std::io::stdout().flush();
        let _ = std::io::stderr().write_all(line.as_bytes());
        self.communicator.abort(1)
    }

    /// A barrier that also checks that all ranks have the same signature. It precedes each of MPI's
    /// own collectives, which have no tag to carry the signature.
    fn checked_barrier(&self) {
        let signature = self.calls.borrow().signature();
        // The maximum of the inverted signatures gives the minimum in the same reduction.
        let (own, mut largest) = ([signature, !signature], [0u64; 2]);
        request::scope(|scope| {
            let max = SystemOperation::max();
            self.wait(self.communicator.immediate_all_reduce_into(
                scope,
                &own[..],
                &mut largest[..],
                max,
            ));
        });
        if largest != own {
            // The ranks differ, and one of them will end the job when it gets a report.
            self.report();
            loop {
                self.poll();
            }
        }
    }

    fn wait<'a, D: ?Sized>(&self, mut request: Request<'a, D, &LocalScope<'a>>) {
        let start = Instant::now();
        while let Err(pending) = request.test() {
            request = pending;
            if start.elapsed() > WAIT_BEFORE_REPORT {
                self.report();
            }
            self.poll();
        }
    }

    /// Tells the next rank of the current call, unless it has been told.
    fn report(&self) {
        let Some(report) = self.calls.borrow_mut().take_report() else { return };
        let next = self.process((self.rank + 1) % self.size);
        request::scope(|scope| self.wait(next.immediate_send_with_tag(scope, &report[..], REPORT)));
    }

    /// Takes any report of the previous rank, and ends the job if that has made another call.
    fn poll(&self) {
        let previous = (self.rank + self.size - 1) % self.size;
        let mut calls = self.calls.borrow_mut();
        if let Some((message, _)) = self.process(previous).immediate_matched_probe_with_tag(REPORT)
        {
            message.matched_receive_into(&mut calls.received.insert(Report::default())[..]);
        }
        if let Some(mismatch) = calls.mismatch(previous) {
            self.abort(mismatch);
        }
        // With more ranks than cores, the rank that this one waits for may need its core.
        std::thread::yield_now();
    }

    fn process(&self, rank: usize) -> Process<'_> {
        self.communicator.process_at_rank(rank as i32)
    }
}

/// The lengths of the parts in which a message of `bytes` is sent. There is always at least one.
fn part_lengths(bytes: usize) -> impl Iterator<Item = usize> {
    (0..bytes.max(1))
        .step_by(MAX_MESSAGE_BYTES)
        .map(move |start| MAX_MESSAGE_BYTES.min(bytes - start))
}
