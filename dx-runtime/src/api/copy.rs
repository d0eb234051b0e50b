//! Copies and fills that stay on the device.

use dx_std::DxData;

use super::nd::Elements;
use crate::memory::allocation::{Allocation, RegionRef};
use crate::memory::transfer::Transfer;
use crate::queue::trace::Work;
use crate::{AsElements, AsElementsMut, Operation, Queue, Result};

impl Queue {
    /// Queues a copy between two buffers or views of the same length on this device.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if the lengths differ, and
    /// [`WrongDevice`](crate::ErrorKind::WrongDevice) if a buffer is another device's.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut values = queue.upload(&[1, 2, 0, 0])?;
    /// let (front, back) = values.split_at_mut(2)?;
    /// queue.copy(&front, back)?;
    /// assert_eq!(queue.download(&values)?, [1, 2, 1, 2]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn copy<T: DxData>(
        &self,
        from: impl AsElements<T>,
        to: impl AsElementsMut<T>,
    ) -> Result<()> {
        let (from, to) = (from.__elements(), to.__elements());
        Operation::Copy.run(|| {
            from.check_copy_to(&to)?;
            self.core().check_owners(&[from.region(false), to.region(true)])?;
            self.copy_elements(&from, &to)
        })
    }

    /// Queues a copy. The caller must have checked the shapes and the owners, and hold `to`
    /// mutably.
    pub(super) fn copy_elements<T: DxData>(
        &self,
        from: &Elements<'_, T>,
        to: &Elements<'_, T>,
    ) -> Result<()> {
        match (from.contiguous(), to.contiguous()) {
            (Some(from), Some(to)) => self.copy_regions(from.reading(), to.writing()),
            _ => self.run_strided(from.strided_copy_to(to)),
        }
    }

    /// Queues a copy. The regions must have one length, lie apart, and be within the driver's
    /// reach.
    pub(super) fn copy_regions(&self, from: RegionRef<'_>, to: RegionRef<'_>) -> Result<()> {
        let Some(copy) = Transfer::copy(from, to) else { return Ok(()) };
        // SAFETY: the callers have checked the owners, and hold the borrows.
        self.core().submit(&[from, to.overwriting()], Work::Copy(to.bytes()), |stream| unsafe {
            copy.run(stream)
        })
    }

    /// Queues setting every element of a buffer or view to `value`.
    ///
    /// # Errors
    ///
    /// [`WrongDevice`](crate::ErrorKind::WrongDevice) if the buffer is another device's.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut values = queue.zeros::<f32>(3)?;
    /// queue.fill(values.view_mut(1..)?, 0.5)?;
    /// assert_eq!(queue.download(&values)?, [0.0, 0.5, 0.5]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn fill<T: DxData>(&self, to: impl AsElementsMut<T>, value: T) -> Result<()> {
        let to = to.__elements();
        Operation::Fill.run(|| {
            self.core().check_owners(&[to.region(true)])?;
            let Some(to) = to.contiguous() else {
                let element = self.filled(1, value)?;
                return self.run_strided(Elements::flat(element.as_view()).broadcast_to(&to));
            };
            self.plan_fill(to.writing(), value, |regions, steps| self.run_fill(regions, steps))
        })
    }

    /// Gives `submit` the regions that a fill touches, of which `to` is the first, and its steps.
    pub(super) fn plan_fill<T: DxData>(
        &self,
        to: RegionRef<'_>,
        value: T,
        submit: impl FnOnce(&[RegionRef<'_>], &[Transfer<&Allocation>]) -> Result<()>,
    ) -> Result<()> {
        let to = to.overwriting();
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
        if bytes == 0 {
            return Ok(());
        }
        self.core().submit(regions, Work::Fill(bytes), |stream| {
            // SAFETY: the steps stay inside the regions, which the callers hold.
            steps.iter().try_for_each(|step| unsafe { step.run(stream) })
        })
    }
}
