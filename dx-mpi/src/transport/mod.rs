//! Every call of MPI.
//!
//! A rank that returns early would leave the others waiting for ever. So each rank counts its
//! collective calls, and sends that count to the next rank as a *farewell* when it finishes. Every
//! wait polls for the farewell, and ends the job if this rank has made more calls than that.

mod bytes;

use std::cell::Cell;
use std::fmt::Display;
use std::io::Write;

use mpi::collective::SystemOperation;
use mpi::datatype::SystemDatatype;
use mpi::environment::Universe;
use mpi::request::{self, LocalScope, Request};
use mpi::topology::{Process, SimpleCommunicator};
use mpi::traits::*;
use mpi::{Tag, Threading};

pub use bytes::{Byte, Incoming, Outgoing, bytes, bytes_mut};

const DATA: Tag = 0;
const FAREWELL: Tag = 1;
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
    /// A copy of the world, so that no message of the user's can match one of these.
    communicator: SimpleCommunicator,
    collectives: Cell<u64>,
    /// How many collective calls the previous rank made, once it has finished.
    farewell: Cell<Option<u64>>,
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
            collectives: Cell::new(0),
            farewell: Cell::new(None),
            _universe: universe,
        }
    }

    pub fn begin_collective(&self) {
        self.collectives.set(self.collectives.get() + 1);
    }

    /// Sends and receives all the messages at once. Those between two ranks match in their order.
    pub fn transfer(&self, outgoing: Vec<Outgoing<'_>>, incoming: Vec<Incoming<'_>>) {
        request::scope(|scope| {
            let mut requests = Vec::new();
            for Incoming { from, data } in incoming {
                for part in data.chunks_mut(MAX_MESSAGE_BYTES) {
                    let from = self.process(from);
                    requests.push(from.immediate_receive_into_with_tag(scope, part, DATA));
                }
            }
            for Outgoing { to, data } in outgoing {
                for part in data.chunks(MAX_MESSAGE_BYTES) {
                    requests.push(self.process(to).immediate_send_with_tag(scope, part, DATA));
                }
            }
            requests.into_iter().for_each(|request| self.wait(request));
        });
    }

    /// Fills `all` with every rank's `own`, in the order of the ranks.
    pub fn all_gather(&self, own: &[Byte], all: &mut [Byte]) {
        request::scope(|scope| {
            self.wait(self.communicator.immediate_all_gather_into(scope, own, all));
        });
    }

    /// The sum over the ranks of each element.
    pub fn all_sum(&self, own: &[i64]) -> Vec<i64> {
        let mut sums = vec![0; own.len()];
        request::scope(|scope| {
            let sum = SystemOperation::sum();
            self.wait(self.communicator.immediate_all_reduce_into(scope, own, &mut sums[..], sum));
        });
        sums
    }

    /// Waits for the previous rank to finish too, and finalises MPI.
    pub fn finish(self) {
        let (own, next) = (self.collectives.get(), self.process((self.rank + 1) % self.size));
        request::scope(|scope| self.wait(next.immediate_send_with_tag(scope, &own, FAREWELL)));
        // A rank that has made more calls than this one is the next rank's to notice.
        while self.farewell.get().is_none() {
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

    fn wait<'a, D: ?Sized>(&self, mut request: Request<'a, D, &LocalScope<'a>>) {
        while let Err(pending) = request.test() {
            request = pending;
            self.poll();
        }
    }

    fn poll(&self) {
        let previous = (self.rank + self.size - 1) % self.size;
        if let Some((message, _)) =
            self.process(previous).immediate_matched_probe_with_tag(FAREWELL)
        {
            self.farewell.set(Some(message.matched_receive().0));
        }
        let own = self.collectives.get();
        if let Some(other) = self.farewell.get().filter(|&other| other < own) {
            self.abort(format_args!(
                "it has made {own} collective calls, and rank {previous} has returned after {other}; \
                 every rank must make the same calls"
            ));
        }
        // With more ranks than cores, the rank that this one waits for may need its core.
        std::thread::yield_now();
    }

    fn process(&self, rank: usize) -> Process<'_> {
        self.communicator.process_at_rank(rank as i32)
    }
}
