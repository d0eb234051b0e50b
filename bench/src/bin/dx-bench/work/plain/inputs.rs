//! The buffers that a kernel reads.

use std::iter;
use std::ops::{Range, RangeInclusive};

use anyhow::Result;
use dx_runtime::{Buffer, Pod};
use fastrand::Rng;
use half::f16;

use super::trial::Trial;

impl Trial<'_> {
    /// `len` elements, each made from its index.
    pub fn table<T: Pod>(
        &self,
        len: usize,
        make: impl Fn(usize, &mut Rng) -> T,
    ) -> Result<Buffer<T>> {
        let mut rng = self.rng.borrow_mut();
        self.upload(&Vec::from_iter((0..len).map(|i| make(i, &mut rng))))
    }

    /// `len` random elements. The host makes only the first million, and the device repeats them,
    /// because making and uploading all would take far longer than the race. The period is a prime,
    /// so that no two rows of a matrix are alike.
    pub fn random<T: Pod>(&self, len: usize, make: impl Fn(&mut Rng) -> T) -> Result<Buffer<T>> {
        let [period] = self.sizes([1_048_573], [1021]);
        let queue = &self.target.queue;
        let (mut buffer, mut filled) = (queue.zeros(len)?, period.min(len));
        queue.copy(&self.table(filled, |_, rng| make(rng))?, buffer.view_mut(..filled)?)?;
        while filled < len {
            let count = filled.min(len - filled);
            let (done, mut rest) = buffer.split_at_mut(filled)?;
            queue.copy(done.view(..count)?, rest.view_mut(..count)?)?;
            filled += count;
        }
        Ok(buffer)
    }

    pub fn floats(&self, len: usize, range: Range<f32>) -> Result<Buffer<f32>> {
        self.random(len, |rng| within(&range, rng))
    }

    pub fn doubles(&self, len: usize, range: Range<f64>) -> Result<Buffer<f64>> {
        self.random(len, |rng| range.start + (range.end - range.start) * rng.f64())
    }

    pub fn halves(&self, len: usize, range: Range<f32>) -> Result<Buffer<f16>> {
        self.random(len, |rng| f16::from_f32(within(&range, rng)))
    }

    /// Numbers below `end`.
    pub fn indices(&self, len: usize, end: usize) -> Result<Buffer<u32>> {
        self.random(len, |rng| rng.u32(..end as u32))
    }

    /// Where each of `rows` lists of random lengths starts, and where the last one ends.
    pub fn starts(&self, rows: usize, lengths: RangeInclusive<u32>) -> Vec<u32> {
        let mut rng = self.rng.borrow_mut();
        let next = |start: &u32| Some(start + rng.u32(lengths.clone()));
        iter::successors(Some(0), next).take(rows + 1).collect()
    }

    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        Ok(self.target.queue.upload(data)?)
    }
}

fn within(range: &Range<f32>, rng: &mut Rng) -> f32 {
    range.start + (range.end - range.start) * rng.f32()
}
