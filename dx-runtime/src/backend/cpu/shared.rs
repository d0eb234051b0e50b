//! A block's shared memory.

use std::cell::{Cell, RefCell};
use std::ptr::{self, NonNull};
use std::sync::Mutex;

use dx_std::__private::{SharedArray, Site};

use crate::lock;
use crate::types::shape::MAX_SHARED_BYTES;

#[repr(C, align(256))]
struct Bytes([u8; MAX_SHARED_BYTES]);

struct Arena {
    bytes: NonNull<Bytes>,
    arrays: Vec<Placed>,
}

/// A static shared array, and its storage in the arena.
struct Placed {
    site: &'static Site,
    array: &'static SharedArray,
    start: *mut u8,
}

// SAFETY: one executor at a time holds it, and kernels reach it through atomics alone.
unsafe impl Send for Arena {}

/// Arenas are never freed, because `dx_shared!` gives out `'static` references.
static ARENAS: Mutex<Vec<Arena>> = Mutex::new(Vec::new());

impl Arena {
    fn take() -> Self {
        lock(&ARENAS).pop().unwrap_or_else(|| {
            // SAFETY: zeros are bytes. They are not built on the stack, which may be a kernel's.
            let bytes = unsafe { Box::<Bytes>::new_zeroed().assume_init() };
            Self { bytes: Box::leak(bytes).into(), arrays: Vec::new() }
        })
    }
}

/// An executor's shared memory, as a bump allocator. The dynamic array comes first, and the static
/// ones follow in the order in which the kernel first asks for them.
pub struct SharedMemory {
    arena: RefCell<Option<Arena>>,
    used: Cell<usize>,
}

impl SharedMemory {
    pub fn new(dynamic_bytes: usize) -> Self {
        Self { arena: RefCell::new(None), used: Cell::new(dynamic_bytes) }
    }

    pub fn start(&self) -> *mut u8 {
        self.arena.borrow_mut().get_or_insert_with(Arena::take).bytes.as_ptr().cast()
    }

    /// The storage of a static array, or `None` if the block's shared memory has no room for it.
    #[inline]
    pub fn array(
        &self,
        site: &'static Site,
        array: &'static SharedArray,
        count: usize,
    ) -> Option<*mut u8> {
        let known = self.arena.borrow().as_ref().and_then(|arena| {
            let mut arrays = arena.arrays.iter();
            arrays.find(|it| ptr::eq(it.site, site) && ptr::eq(it.array, array)).map(|it| it.start)
        });
        known.or_else(|| self.add(site, array, count))
    }

    #[cold]
    fn add(
        &self,
        site: &'static Site,
        array: &'static SharedArray,
        count: usize,
    ) -> Option<*mut u8> {
        let mut arena = self.arena.borrow_mut();
        let Arena { bytes, arrays } = arena.get_or_insert_with(Arena::take);
        let equal = arrays.iter().find(|it| ptr::eq(it.site, site) && it.array == array);
        let storage = equal.map(|equal| equal.start).or_else(|| {
            let offset = self.used.get().next_multiple_of(array.layout.align());
            let end = offset.checked_add(array.layout.size() * count);
            self.used.set(end.filter(|&end| end <= MAX_SHARED_BYTES)?);
            Some(bytes.as_ptr().cast::<u8>().wrapping_add(offset))
        })?;
        arrays.push(Placed { site, array, start: storage });
        Some(storage)
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        if let Some(mut arena) = self.arena.take() {
            arena.arrays.clear();
            lock(&ARENAS).push(arena);
        }
    }
}
