//! Letting the kernels of one device use the buffers of another.

use crate::error::fail;
use crate::{Device, Operation, Result};

impl Device {
    /// Whether [`enable_peer_access`](Self::enable_peer_access) would succeed.
    ///
    /// It does between CUDA devices that are connected for it, and between devices that are the
    /// same CUDA GPU or the CPU backend, opened twice.
    ///
    /// # Errors
    ///
    /// If the driver refuses, or the device is lost.
    pub fn can_access_peer(&self, peer: &Self) -> Result<bool> {
        Operation::Query.run(|| self.context().can_reach(peer.context()))
    }

    /// Lets this device's queues use the peer's buffers as their own, from now on.
    ///
    /// Atomics of two GPUs on one buffer are atomic only where NVLink joins them.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorKind::Unsupported) unless
    /// [`can_access_peer`](Self::can_access_peer) holds, and any failure of the driver.
    pub fn enable_peer_access(&self, peer: &Self) -> Result<()> {
        Operation::Configure.run(|| {
            if self.context().reaches(peer.context()) {
                return Ok(());
            }
            if !self.can_access_peer(peer)? {
                fail!(
                    Unsupported,
                    "{self} cannot reach the memory of {peer}; use `Queue::copy_across`"
                );
            }
            self.context().add_peer(peer.context())
        })
    }
}
