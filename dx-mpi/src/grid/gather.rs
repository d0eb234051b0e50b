//! Moving a whole field to and from the host memory of rank 0, one rank's box at a time.

use std::ops::Range;

use dx_runtime::{NdView, NdViewMut, Pod, Result};

use super::{Grid, with_components};
use crate::layout::count;
use crate::refuse;
use crate::transport::{Call, Incoming, Outgoing, bytes, bytes_mut};

impl<const N: usize> Grid<'_, N> {
    /// Gives rank 0 the whole field without its halos, in row-major order, and the others `None`.
    /// It is collective.
    ///
    /// # Errors
    ///
    /// Those of a download, and [`InvalidArgument`](dx_runtime::ErrorKind::InvalidArgument) if the
    /// view is not a field of this grid.
    pub fn gather<T: Pod, const M: usize>(
        &self,
        field: NdView<'_, T, M>,
    ) -> Result<Option<Vec<T>>> {
        let (transport, queue) = (&self.world.transport, self.world.queue());
        self.world.collective(Call::Gather, || {
            let components = self.check_field::<T, M>(field.shape())?;
            let owned = field.slice(with_components(field.shape(), &self.owned_cells()))?;
            let mut part = queue.download(owned)?;
            if transport.rank != 0 {
                transport.transfer(vec![Outgoing { to: 0, data: bytes(&part) }], Vec::new());
                return Ok(None);
            }
            let mut whole = vec![zeroed(); components * self.shape().iter().product::<usize>()];
            for rank in 0..transport.size {
                let cells = self.partition.global_cells(rank);
                if rank != 0 {
                    part.resize(components * count(&cells), zeroed());
                    // SAFETY: that rank sends elements of the same field.
                    let data = unsafe { bytes_mut(&mut part) };
                    transport.transfer(Vec::new(), vec![Incoming { from: rank, data }]);
                }
                let rows = part.chunks(cells[N - 1].len());
                for (range, row) in self.rows_of(rank, components).zip(rows) {
                    whole[range].copy_from_slice(row);
                }
            }
            Ok(Some(whole))
        })
    }

    /// Sets every rank's own cells of a field from `whole`, and then [exchanges](Self::exchange)
    /// its halos. It is collective.
    ///
    /// `whole` is laid out as [`gather`](Self::gather) returns it. Only rank 0's is read, so the
    /// others may pass an empty slice.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](dx_runtime::ErrorKind::InvalidArgument) if `whole` has another length on
    /// rank 0, or the view is not a field of this grid.
    pub fn scatter<T: Pod, const M: usize>(
        &mut self,
        whole: &[T],
        mut field: NdViewMut<'_, T, M>,
    ) -> Result<()> {
        let (transport, queue) = (&self.world.transport, self.world.queue());
        self.world.collective(Call::Scatter, || {
            let components = self.check_field::<T, M>(field.shape())?;
            let ranges = with_components(field.shape(), &self.owned_cells());
            let owned = field.view_mut().slice(ranges)?;
            if transport.rank != 0 {
                let mut part = vec![zeroed::<T>(); owned.len()];
                // SAFETY: rank 0 sends elements of the same field.
                let data = unsafe { bytes_mut(&mut part) };
                transport.transfer(Vec::new(), vec![Incoming { from: 0, data }]);
                return queue.write(owned, &part);
            }
            let len = components * self.shape().iter().product::<usize>();
            if whole.len() != len {
                return refuse(format_args!(
                    "`scatter` needs the field's {len} elements on rank 0, without halos, and \
                     has {}",
                    whole.len()
                ));
            }
            let part_of = |rank| {
                Vec::from_iter(self.rows_of(rank, components).flat_map(|row| &whole[row]).copied())
            };
            for rank in 1..transport.size {
                let part = part_of(rank);
                transport.transfer(vec![Outgoing { to: rank, data: bytes(&part) }], Vec::new());
            }
            queue.write(owned, &part_of(0))
        })?;
        self.exchange(&mut field)
    }

    /// Where each row of a rank's cells lies in the whole field.
    fn rows_of(&self, rank: usize, components: usize) -> impl Iterator<Item = Range<usize>> {
        let (shape, cells) = (self.shape(), self.partition.global_cells(rank));
        let row_len = cells[N - 1].len();
        (0..components * count(&cells) / row_len).map(move |mut row| {
            let (mut start, mut stride) = (cells[N - 1].start, shape[N - 1]);
            for axis in (0..N - 1).rev() {
                start += (cells[axis].start + row % cells[axis].len()) * stride;
                row /= cells[axis].len();
                stride *= shape[axis];
            }
            // What is left of the row's number is its component.
            start += row * stride;
            start..start + row_len
        })
    }
}

fn zeroed<T: Pod>() -> T {
    // SAFETY: any bits make a `Pod`.
    unsafe { std::mem::zeroed() }
}
