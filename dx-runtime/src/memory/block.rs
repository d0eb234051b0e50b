//! One allocation of a driver.

use std::sync::Mutex;

use super::uses::Uses;
use crate::driver::Memory;
use crate::lock;

/// Memory from a driver, with the queued work that uses it.
pub struct Block {
    pub memory: Box<dyn Memory>,
    pub bytes: usize,
    pub uses: Mutex<Uses>,
}

impl Block {
    pub fn new(memory: Box<dyn Memory>, bytes: usize) -> Self {
        Self { memory, bytes, uses: Mutex::default() }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        for work in lock(&self.uses).take() {
            // A failure here is the device's, and the next wait reports it.
            let _ = work.wait();
        }
    }
}
