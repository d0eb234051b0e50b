//! Copies and fills that stay on the device.

use dx_std::DxData;

use super::transfer::same_length;
use crate::memory::allocation::{Allocation, RegionRef};
use crate::memory::transfer::Transfer;
use crate::queue::trace::Work;
use crate::{AsView, AsViewMut, Operation, Queue, Result};

impl Queue {
    /// Queues a copy between two buffers or views of the same length on this device.
    pub fn copy<T: DxData>(&self, from: impl AsView<T>, to: impl AsViewMut<T>) -> Result<()> {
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
    pub fn fill<T: DxData>(&self, to: impl AsViewMut<T>, value: T) -> Result<()> {
        let to = to.__view().writing();
        Operation::Fill.run(|| {
            self.core().check_owners(&[to])?;
            self.plan_fill(to, value, |regions, steps| self.run_fill(regions, steps))
        })
    }

    /// Gives `submit` the regions that a fill touches, of which `to` is the first, and its steps.
    pub(super) fn plan_fill<T: DxData>(
        &self,
        to: RegionRef<'_>,
        value: T,
        submit: impl FnOnce(&[RegionRef<'_>], &[Transfer<&Allocation>]) -> Result<()>,
    ) -> Result<()> {
        let steps = Transfer::fill(to, value);
        if T::__IS_POD || steps.len() <= 1 {
            return submit(&[to], &steps);
        }
        // Those steps set an element word by word, so a failure between two could leave it invalid.
        let element = self.filled(1, value)?;
        let element = element.as_view().reading();
        submit(&[to, element], &Transfer::repeat(element, to))
    }

    pub(super) fn fill_region(
        &self,
        to: RegionRef<'_>,
        steps: &[Transfer<&Allocation>],
    ) -> Result<()> {
        self.run_fill(&[to], steps)
    }

    fn run_fill(&self, regions: &[RegionRef<'_>], steps: &[Transfer<&Allocation>]) -> Result<()> {
        let bytes = regions[0].bytes();
        if bytes != 0 {
            self.core().submit(regions, Work::Fill(bytes), |stream| {
                // SAFETY: the steps stay inside the regions, which the callers hold.
                steps.iter().try_for_each(|step| unsafe { step.run(stream) })
            })?;
        }
        Ok(())
    }
}
