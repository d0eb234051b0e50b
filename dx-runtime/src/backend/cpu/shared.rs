//! A block's shared memory.

use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::NonNull;
use std::sync::Mutex;

use dx_std::__private::SharedKey;

use crate::launch::MAX_SHARED_BYTES;
use crate::lock;

#[repr(C, align(256))]
struct Bytes([u8; MAX_SHARED_BYTES]);

struct Arena(NonNull<Bytes>);

// SAFETY: one crew at a time holds it, and kernels reach it through atomics alone.
unsafe impl Send for Arena {}

/// Arenas are never freed, because `dx_shared!` gives out `'static` references.
static ARENAS: Mutex<Vec<Arena>> = Mutex::new(Vec::new());

/// The launch-sized array comes first, and the others follow as the kernel first asks for them.
pub struct SharedMemory {
    arena: OnceCell<Arena>,
    used: Cell<usize>,
    arrays: RefCell<Vec<(SharedKey, *mut u8)>>,
}

impl SharedMemory {
    pub fn new(launch_bytes: usize) -> Self {
        Self { arena: OnceCell::new(), used: Cell::new(launch_bytes), arrays: RefCell::default() }
    }

    pub fn start(&self) -> *mut u8 {
        let fresh = || Arena(Box::leak(Box::new(Bytes([0; MAX_SHARED_BYTES]))).into());
        self.arena.get_or_init(|| lock(&ARENAS).pop().unwrap_or_else(fresh)).0.as_ptr().cast()
    }

    #[inline]
    pub fn array(&self, key: SharedKey) -> Option<*mut u8> {
        let known =
            self.arrays.borrow().iter().find(|(known, _)| *known == key).map(|array| array.1);
        known.or_else(|| self.add(key))
    }

    #[cold]
    fn add(&self, key: SharedKey) -> Option<*mut u8> {
        let layout = key.layout;
        let offset = self.used.get().next_multiple_of(layout.align());
        self.used.set(offset.checked_add(layout.size()).filter(|&end| end <= MAX_SHARED_BYTES)?);
        let array = self.start().wrapping_add(offset);
        self.arrays.borrow_mut().push((key, array));
        Some(array)
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        if let Some(arena) = self.arena.take() {
            lock(&ARENAS).push(arena);
        }
    }
}
