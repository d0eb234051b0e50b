//! The messages of one field, packed on the device and in pinned memory.

use std::any::Any;
use std::mem;
use std::ops::Range;

use dx_runtime::{Buffer, Pinned, Pod, Queue, Result};

use super::fields::Velocities;
use super::routes::Message;
use super::with_components;
use crate::layout::{Cells, count};
use crate::transport::{Byte, bytes, bytes_mut};

/// How the elements of some messages are packed from a field into one buffer.
pub struct Packing<const M: usize> {
    /// Each box of the field, and its range in the buffer.
    pub parts: Vec<(Cells<M>, Range<usize>)>,
    /// The elements in each message.
    pub lengths: Vec<usize>,
}

impl<const M: usize> Packing<M> {
    pub fn of<const N: usize>(
        messages: &[Message<N>],
        shape: [usize; M],
        velocities: Velocities<'_>,
    ) -> Self {
        let (mut parts, mut lengths, mut end) = (Vec::new(), Vec::new(), 0);
        for message in messages {
            let start = end;
            for cells in boxes(message, shape, velocities) {
                let packed = end..end + count(&cells);
                end = packed.end;
                parts.push((cells, packed));
            }
            lengths.push(end - start);
        }
        Self { parts, lengths }
    }
}

/// The boxes of a field that travel in a message.
fn boxes<const M: usize, const N: usize>(
    message: &Message<N>,
    shape: [usize; M],
    velocities: Velocities<'_>,
) -> Vec<Cells<M>> {
    let whole = with_components(shape, &message.cells);
    let Some(velocities) = velocities else { return vec![whole] };
    let mut boxes: Vec<Cells<M>> = Vec::new();
    for (component, velocity) in velocities.iter().enumerate() {
        let moves_along =
            |axis: usize| [0, velocity[axis].signum()].contains(&message.direction[axis]);
        if !(0..N).all(moves_along) {
            continue;
        }
        // Each box costs a launch, so neighbouring components share one.
        match boxes.last_mut() {
            Some(last) if last[0].end == component => last[0].end += 1,
            _ => {
                let mut cells = whole.clone();
                cells[0] = component..component + 1;
                boxes.push(cells);
            }
        }
    }
    boxes
}

/// The bytes of each outgoing message, and of each incoming one.
pub type OnHost<'a> = (Vec<&'a [Byte]>, Vec<&'a mut [Byte]>);

/// A [`StagingOf`] any element type.
pub trait Staging: Any {
    /// Waits for the copies with the device, and gives the messages.
    fn on_host(&mut self) -> Result<OnHost<'_>>;
}

/// The staging buffers for one field's messages, which lie end to end in each.
pub struct StagingOf<T> {
    pub outgoing: Buffer<T>,
    pub incoming: Buffer<T>,
    pub pinned_outgoing: Pinned<T>,
    pub pinned_incoming: Pinned<T>,
    outgoing_lengths: Vec<usize>,
    incoming_lengths: Vec<usize>,
}

impl<T: Pod> StagingOf<T> {
    /// Memory for messages of these lengths, from `spare` if that has some.
    pub fn take_or_make(
        spare: &mut Vec<Box<dyn Staging>>,
        queue: &Queue,
        outgoing_lengths: Vec<usize>,
        incoming_lengths: Vec<usize>,
    ) -> Result<Box<dyn Staging>> {
        let fits = |staging: &mut _| {
            Self::of(staging).is_some_and(|it| {
                it.outgoing_lengths == outgoing_lengths && it.incoming_lengths == incoming_lengths
            })
        };
        if let Some(index) = spare.iter_mut().position(fits) {
            return Ok(spare.remove(index));
        }
        let (sent, received) = (outgoing_lengths.iter().sum(), incoming_lengths.iter().sum());
        Ok(Box::new(Self {
            outgoing: queue.zeros(sent)?,
            incoming: queue.zeros(received)?,
            pinned_outgoing: queue.device().pinned(sent)?,
            pinned_incoming: queue.device().pinned(received)?,
            outgoing_lengths,
            incoming_lengths,
        }))
    }

    /// Downcasts `staging`, if its elements are `T`s.
    pub fn of(staging: &mut Box<dyn Staging>) -> Option<&mut Self> {
        (&mut **staging as &mut dyn Any).downcast_mut()
    }
}

impl<T: Pod> Staging for StagingOf<T> {
    fn on_host(&mut self) -> Result<OnHost<'_>> {
        let (mut outgoing, mut incoming) = (Vec::new(), Vec::new());
        let mut rest = self.pinned_outgoing.slice(..)?;
        for &len in &self.outgoing_lengths {
            let message;
            (message, rest) = rest.split_at(len);
            outgoing.push(bytes(message));
        }
        let mut rest = self.pinned_incoming.slice_mut(..)?;
        for &len in &self.incoming_lengths {
            let message;
            (message, rest) = mem::take(&mut rest).split_at_mut(len);
            // SAFETY: the other ranks send elements of the same field.
            incoming.push(unsafe { bytes_mut(message) });
        }
        Ok((outgoing, incoming))
    }
}
