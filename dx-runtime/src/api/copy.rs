//! Copies and fills that stay on the device.

use dx_std::Pod;

use super::transfer::same_length;
use crate::memory::allocation::{Allocation, RegionRef};
use crate::memory::transfer::Transfer;
use crate::queue::trace::Work;
use crate::{AsView, AsViewMut, Operation, Queue, Result};

impl Queue {
    /// Queues a copy between two buffers or views of the same length on this device.
    pub fn copy<T: Pod>(&self, from: impl AsView<T>, to: impl AsViewMut<T>) -> Result<()> {
        let (from, to) = (from.__view(), to.__view());
        Operation::Copy.run(|| {
            same_length(from.len(), to.len())?;
            self.core().check_owners(&[from.reading(), to.writing()])?;
            self.copy_regions(from.reading(), to.writing())
        })
    }

    /// The regions have one length and do not overlap, and the driver can copy between them.
    pub(super) fn copy_regions(&self, from: RegionRef<'_>, to: RegionRef<'_>) -> Result<()> {
        let Some(copy) = Transfer::copy(from, to) else { return Ok(()) };
        // SAFETY: the callers have checked the owners, and hold the borrows.
        self.core()
            .submit(&[from, to], Work::Copy(to.bytes()), |stream| unsafe { copy.run(stream) })
    }

    /// Queues setting every element of a buffer or view to `value`.
    pub fn fill<T: Pod>(&self, to: impl AsViewMut<T>, value: T) -> Result<()> {
        let to = to.__view().writing();
        Operation::Fill.run(|| {
            self.core().check_owners(&[to])?;
            self.fill_region(to, &Transfer::fill(to, value))
        })
    }

    pub(super) fn fill_region(
        &self,
        to: RegionRef<'_>,
        steps: &[Transfer<&Allocation>],
    ) -> Result<()> {
        if to.bytes() != 0 {
            self.core().submit(&[to], Work::Fill(to.bytes()), |stream| {
                // SAFETY: the steps stay inside the region, which the callers hold to write.
                steps.iter().try_for_each(|step| unsafe { step.run(stream) })
            })?;
        }
        Ok(())
    }
}
