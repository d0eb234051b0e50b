//! A registry of objects that it does not keep alive.

use std::sync::{Arc, Mutex, Weak};

use super::lock;

pub struct WeakList<T>(Mutex<Vec<Weak<T>>>);

impl<T> WeakList<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Adds an object, in amortised constant time.
    pub fn push(&self, object: &Arc<T>) {
        let mut list = lock(&self.0);
        if list.len() == list.capacity() {
            list.retain(|object| object.strong_count() != 0);
            let live = list.len();
            list.reserve(live);
        }
        list.push(Arc::downgrade(object));
    }

    /// The objects that still exist, the oldest first.
    pub fn live(&self) -> Vec<Arc<T>> {
        lock(&self.0).iter().filter_map(Weak::upgrade).collect()
    }
}

impl<T> Default for WeakList<T> {
    fn default() -> Self {
        Self::new()
    }
}
