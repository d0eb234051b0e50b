//! Letting the kernels of one device use the buffers of another.

use std::sync::Arc;

use crate::error::fail;
use crate::{Device, Operation, Result, lock};

impl Device {
    /// Whether [`enable_peer_access`](Self::enable_peer_access) would succeed.
    ///
    /// It does between CUDA devices that are connected for it, and between devices that are the
    /// same CUDA GPU or the CPU backend, opened twice.
    pub fn can_access_peer(&self, peer: &Self) -> Result<bool> {
        Operation::Query.run(|| match self.backend() == peer.backend() {
            true if self == peer => Ok(true),
            true => self.driver().can_reach(peer.driver()),
            false => Ok(false),
        })
    }

    /// Lets this device's queues use the peer's buffers as their own, from now on.
    ///
    /// Atomics of two GPUs on one buffer are atomic only where NVLink joins them.
    pub fn enable_peer_access(&self, peer: &Self) -> Result<()> {
        Operation::Configure.run(|| {
            if self.reaches(peer) {
                return Ok(());
            }
            if !self.can_access_peer(peer)? {
                fail!(
                    Unsupported,
                    "{self} cannot reach the memory of {peer}; use `Queue::copy_across`"
                );
            }
            self.driver().reach(peer.driver())?;
            let mut peers = lock(&self.0.peers);
            peers.retain(|peer| peer.strong_count() != 0);
            peers.push(Arc::downgrade(&peer.0));
            Ok(())
        })
    }

    #[inline]
    pub(crate) fn reaches(&self, other: &Self) -> bool {
        self == other
            || lock(&self.0.peers).iter().any(|peer| peer.as_ptr() == Arc::as_ptr(&other.0))
    }

    /// The error for using what belongs to another device.
    #[cold]
    pub(crate) fn refuse<T>(&self, thing: &str, owner: &Self, fix: &str) -> Result<T> {
        let same = (owner.backend(), owner.index()) == (self.backend(), self.index());
        let again = if same { ", which was opened separately" } else { "" };
        fail!(
            WrongDevice,
            "{thing} belongs to {owner}, and this queue is on another device, {self}{again}; {fix}"
        )
    }
}
