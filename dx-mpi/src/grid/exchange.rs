//! Exchanging halos, through pinned memory so that any MPI can send them.

use std::ops::Range;
use std::slice;

use dx_runtime::{NdViewMut, Pod, Result};

use super::fields::{Velocities, Visitor};
use super::staging::{Packing, Staging, StagingOf};
use super::{Fields, Grid, with_components};
use crate::refuse;
use crate::transport::{Call, Incoming, Outgoing};

impl<const N: usize> Grid<'_, N> {
    /// Fills the halos of one field or [several](Fields) with the neighbours' cells. It is
    /// collective.
    ///
    /// It returns when the messages have arrived. Later work on the fields, on any queue, is
    /// ordered after the copies to the device.
    ///
    /// # Errors
    ///
    /// [`Panic`](dx_runtime::ErrorKind::Panic) if the cells that it sends come from a kernel that
    /// panicked, and [`InvalidArgument`](dx_runtime::ErrorKind::InvalidArgument) if an array is not
    /// a field of this grid.
    pub fn exchange(&mut self, fields: &mut impl Fields) -> Result<()> {
        self.update(fields, |_, _| Ok(()))
    }

    /// Has `compute` write the rank's own cells of the fields, and exchanges their halos meanwhile.
    /// It is collective.
    ///
    /// `compute` is called with boxes that cover those cells, each once, and should launch a kernel
    /// on that window. The slabs that other ranks need come first, and travel while the device
    /// computes the interior. It must write nothing else of the fields, and must not read them
    /// outside its box. Ranks have different numbers of boxes, so it must make no collective call.
    ///
    /// # Errors
    ///
    /// Those of [`exchange`](Self::exchange) and of `compute`.
    pub fn update<F: Fields>(
        &mut self,
        fields: &mut F,
        mut compute: impl FnMut(&mut F, [Range<usize>; N]) -> Result<()>,
    ) -> Result<()> {
        self.world.collective(Call::Exchange, || {
            fields.__visit(&mut CheckShape(self))?;
            for slab in &self.routes.boundary {
                compute(fields, slab.clone())?;
            }
            let mut staging = Vec::new();
            if !self.routes.outgoing.is_empty() {
                fields.__visit(&mut Pack { grid: self, staging: &mut staging })?;
            }
            if let Some(interior) = &self.routes.interior {
                compute(fields, interior.clone())?;
            }
            fields.__visit(&mut WrapAround(self))?;
            if !staging.is_empty() {
                self.send_and_receive(&mut staging)?;
                fields.__visit(&mut Unpack { grid: self, staging: staging.iter_mut() })?;
            }
            self.spare_staging.append(&mut staging);
            Ok(())
        })
    }

    fn send_and_receive(&self, staging: &mut [Box<dyn Staging>]) -> Result<()> {
        let (mut outgoing, mut incoming) = (Vec::new(), Vec::new());
        for field in staging {
            let (sent, received) = field.on_host()?;
            for (message, data) in self.routes.outgoing.iter().zip(sent) {
                outgoing.push(Outgoing { to: message.rank, data });
            }
            for (message, data) in self.routes.incoming.iter().zip(received) {
                incoming.push(Incoming { from: message.rank, data });
            }
        }
        self.world.transport.transfer(outgoing, incoming);
        Ok(())
    }
}

/// Checks each field against the grid, and adds it to the signature on which the ranks must agree.
struct CheckShape<'a, 'w, const N: usize>(&'a Grid<'w, N>);

impl<const N: usize> Visitor for CheckShape<'_, '_, N> {
    fn visit<T: Pod, const M: usize>(
        &mut self,
        field: NdViewMut<'_, T, M>,
        velocities: Velocities<'_>,
    ) -> Result<()> {
        let shape = field.shape();
        self.0.check_field::<T, M>(shape)?;
        self.0.world.transport.describe(velocities);
        let Some(velocities) = velocities else { return Ok(()) };
        if M != N + 1 || velocities.len() != shape[0] || velocities.iter().any(|it| it.len() != N) {
            return refuse(format_args!(
                "populations of shape {shape:?} do not match their {} velocities; give the field \
                 one axis before the grid's {N}, and a velocity of {N} steps for each index along \
                 it",
                velocities.len()
            ));
        }
        Ok(())
    }
}

/// Queues the packing of each field's outgoing cells, and their copy to the host.
struct Pack<'a, 'w, const N: usize> {
    grid: &'a mut Grid<'w, N>,
    staging: &'a mut Vec<Box<dyn Staging>>,
}

impl<const N: usize> Visitor for Pack<'_, '_, N> {
    fn visit<T: Pod, const M: usize>(
        &mut self,
        field: NdViewMut<'_, T, M>,
        velocities: Velocities<'_>,
    ) -> Result<()> {
        let Grid { routes, transfers, spare_staging, .. } = &mut *self.grid;
        let [sent, received] = [&routes.outgoing, &routes.incoming]
            .map(|messages| Packing::of(messages, field.shape(), velocities));
        let mut boxed =
            StagingOf::<T>::take_or_make(spare_staging, transfers, sent.lengths, received.lengths)?;
        let staging = StagingOf::<T>::of(&mut boxed).expect("it was chosen by its type");
        for (cells, packed) in sent.parts {
            transfers.copy(field.view().slice(cells)?, staging.outgoing.view_mut(packed)?)?;
        }
        transfers.read_async(&staging.outgoing, &mut staging.pinned_outgoing, ..)?;
        self.staging.push(boxed);
        Ok(())
    }
}

/// Queues the copy of each field's incoming cells to the device, and their unpacking.
struct Unpack<'a, 'w, const N: usize> {
    grid: &'a Grid<'w, N>,
    staging: slice::IterMut<'a, Box<dyn Staging>>,
}

impl<const N: usize> Visitor for Unpack<'_, '_, N> {
    fn visit<T: Pod, const M: usize>(
        &mut self,
        mut field: NdViewMut<'_, T, M>,
        velocities: Velocities<'_>,
    ) -> Result<()> {
        let staging = self.staging.next().and_then(StagingOf::<T>::of);
        let staging = staging.expect("the fields come in the order in which they were packed");
        let Grid { routes, transfers, .. } = self.grid;
        transfers.write_async(&mut staging.incoming, &staging.pinned_incoming, ..)?;
        for (cells, packed) in Packing::of(&routes.incoming, field.shape(), velocities).parts {
            transfers.copy(staging.incoming.view(packed)?, field.view_mut().slice(cells)?)?;
        }
        Ok(())
    }
}

/// Queues the copies along periodic axes that have only this rank.
struct WrapAround<'a, 'w, const N: usize>(&'a Grid<'w, N>);

impl<const N: usize> Visitor for WrapAround<'_, '_, N> {
    fn visit<T: Pod, const M: usize>(
        &mut self,
        mut field: NdViewMut<'_, T, M>,
        _: Velocities<'_>,
    ) -> Result<()> {
        let shape = field.shape();
        for wrap in &self.0.routes.wraps {
            let (from, to) = (with_components(shape, &wrap.from), with_components(shape, &wrap.to));
            let (from, to) = field.view_mut().slices(from, to)?;
            self.0.world.queue().copy(from, to)?;
        }
        Ok(())
    }
}
