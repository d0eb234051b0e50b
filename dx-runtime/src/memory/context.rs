//! The part of an open device that its memory, queues and kernels share.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::pool::Pool;
use crate::driver::{Capabilities, Driver, is_same_backend};
use crate::error::fail;
use crate::{Backend, Error, Result, lock};

/// A device's driver, memory pool and settings, as in a CUDA context. Each allocation and queue
/// keeps it alive, and its address is the device's identity.
pub struct Context {
    pub backend: Backend,
    /// The device's number within its backend.
    pub index: usize,
    pub is_gpu: bool,
    /// A copy of the driver's capabilities, so that a launch reads them with no virtual call.
    pub capabilities: Capabilities,
    pub pool: Arc<Pool>,
    /// Whether a wait has reported that the device is lost.
    pub loss_reported: AtomicBool,
    /// The first error that a queue was dropped with.
    pub dropped_error: OnceLock<Error>,
    /// The block size for `Launch::cover`, or 0 until the user sets one.
    block_size: AtomicUsize,
    /// The other devices whose memory this one's kernels may use.
    peers: Mutex<Vec<Weak<Self>>>,
    driver: Box<dyn Driver>,
}

impl Context {
    pub fn new(backend: Backend, index: usize, is_gpu: bool, driver: Box<dyn Driver>) -> Arc<Self> {
        Arc::new(Self {
            backend,
            index,
            is_gpu,
            capabilities: driver.capabilities(),
            pool: Pool::new(driver.info(), is_gpu),
            loss_reported: AtomicBool::new(false),
            dropped_error: OnceLock::new(),
            block_size: AtomicUsize::new(0),
            peers: Mutex::default(),
            driver,
        })
    }

    #[inline]
    pub fn driver(&self) -> &dyn Driver {
        &*self.driver
    }

    /// The block size that the user has set, if any.
    #[inline]
    pub fn chosen_block_size(&self) -> Option<usize> {
        match self.block_size.load(Relaxed) {
            0 => None,
            threads => Some(threads),
        }
    }

    pub fn choose_block_size(&self, threads: usize) {
        self.block_size.store(threads, Relaxed);
    }

    /// Whether this device's kernels may use the memory of `other` now.
    #[inline]
    pub fn reaches(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || lock(&self.peers).iter().any(|peer| std::ptr::eq(peer.as_ptr(), other))
    }

    /// Whether [`add_peer`](Self::add_peer) is possible.
    pub fn can_reach(&self, other: &Self) -> Result<bool> {
        if std::ptr::eq(self, other) {
            return Ok(true);
        }
        if !is_same_backend(self.driver(), other.driver()) {
            return Ok(false);
        }
        self.driver.can_reach(other.driver())
    }

    /// Enables peer access to a device for which [`can_reach`](Self::can_reach) holds.
    pub fn add_peer(&self, peer: &Arc<Self>) -> Result<()> {
        self.driver.reach(peer.driver())?;
        let mut peers = lock(&self.peers);
        peers.retain(|peer| peer.strong_count() != 0);
        peers.push(Arc::downgrade(peer));
        Ok(())
    }

    /// Whether this device's streams can copy from the memory of `other` and wait for its events,
    /// with no help from the host.
    pub fn spans(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || self.capabilities.spans_devices && is_same_backend(self.driver(), other.driver())
    }

    /// The error for using a `thing` that belongs to another device.
    #[cold]
    pub fn refuse<T>(&self, thing: &str, owner: &Self, fix: &str) -> Result<T> {
        let reads_the_same = owner.to_string() == self.to_string();
        let again = if reads_the_same { ", which was opened separately" } else { "" };
        fail!(
            WrongDevice,
            "{thing} belongs to {owner}, and this queue is on another device, {self}{again}; {fix}"
        )
    }
}

/// The backend, the number and the name, as in `cuda 0 (NVIDIA H100)`.
impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} {} ({})", self.backend, self.index, self.driver.info().name))
    }
}
