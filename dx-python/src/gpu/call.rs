//! A call on a GPU: its queue, its order with the libraries' work, and the life of its arrays.

use std::sync::Arc;

use dx_runtime::{Queue, Result};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use super::Gpu;
use crate::library::{self, Library, Stream};
use crate::tensor::Tensor;
use crate::{AnyArray, lock, to_exception};

pub struct Call {
    gpu: &'static Gpu,
    queue: &'static Queue,
    /// The queue's stream.
    stream: Stream,
    /// The other streams that have work on the arrays. Each is current in its library, and so lives
    /// until the call returns.
    others: Vec<Stream>,
    /// Whether a library's stream is unknown, so that only a wait on the host can order its later
    /// work after the call.
    must_wait: bool,
    /// The arrays whose library would otherwise reuse their memory too early.
    to_hold: Vec<Arc<Tensor>>,
}

impl Call {
    pub fn prepare(py: Python<'_>, index: usize, arrays: &[&AnyArray<'_>]) -> PyResult<Self> {
        let gpu = match Gpu::find(index) {
            Some(gpu) => gpu,
            None => py.detach(|| Gpu::get(index)).map_err(to_exception)?,
        };
        let mut streams = Vec::new();
        for stream in arrays.iter().map(|array| array.stream.unwrap_or_else(|| gpu.own_stream())) {
            if !streams.contains(&stream) {
                refuse_capture(gpu, stream)?;
                streams.push(stream);
            }
        }
        let adopted = match arrays.iter().find_map(|array| Some((array.library, array.stream?))) {
            Some((library, stream)) => gpu.adopt(py, library, stream)?,
            None => None,
        };
        let (queue, stream) = match adopted {
            Some(adopted) => (&adopted.queue, adopted.stream),
            None => (gpu.own_queue(), gpu.own_stream()),
        };
        streams.retain(|&other| other != stream);

        let torch_stream = adopted.filter(|adopted| adopted.library == Library::Torch);
        let mut to_hold = Vec::new();
        for array in arrays {
            match torch_stream {
                Some(adopted) if array.library == Library::Torch => {
                    library::note_torch_use(&array.object, &adopted.owner)?;
                }
                _ => to_hold.push(array.tensor.clone()),
            }
        }
        let must_wait = arrays.iter().any(|array| array.stream.is_none());
        Ok(Self { gpu, queue, stream, others: streams, must_wait, to_hold })
    }

    pub fn run<R: Send>(
        self,
        py: Python<'_>,
        work: impl FnOnce(&Queue) -> Result<R> + Send,
    ) -> PyResult<R> {
        // Dropping a tensor may run Python's code, so these are dropped once the thread has the GIL
        // again.
        let mut released = Vec::new();
        py.detach(|| self.run_detached(work, &mut released)).map_err(to_exception)
    }

    fn run_detached<R>(
        &self,
        work: impl FnOnce(&Queue) -> Result<R>,
        released: &mut Vec<Arc<Tensor>>,
    ) -> Result<R> {
        for other in &self.others {
            // SAFETY: both streams live until the call returns.
            unsafe { self.gpu.cuda().order_streams(other.raw(), self.stream.raw()) }?;
        }
        // If `work` fails, it has dropped its loans, which waits for the work on their arrays.
        let result = work(self.queue)?;
        if self.must_wait {
            self.queue.wait()?;
        } else if let Err(error) = self.prepare_early_return(released) {
            // Nothing else would keep the arrays from their libraries until the work has ended.
            return self.queue.wait().and(Err(error));
        }
        self.queue.poll().and(Ok(result))
    }

    /// Makes it safe to return before the work has ended: orders the other streams after it, and
    /// keeps the arrays alive until it is done.
    fn prepare_early_return(&self, released: &mut Vec<Arc<Tensor>>) -> Result<()> {
        for other in &self.others {
            // SAFETY: both streams live until the call returns.
            unsafe { self.gpu.cuda().order_streams(self.stream.raw(), other.raw()) }?;
        }
        let mut holds = lock(&self.gpu.holds);
        holds.release_finished(released)?;
        if self.to_hold.is_empty() {
            return Ok(());
        }
        holds.add(self.queue, self.to_hold.clone(), released)
    }
}

fn refuse_capture(gpu: &Gpu, stream: Stream) -> PyResult<()> {
    // SAFETY: the stream is current in its library, or is dx's own.
    if unsafe { gpu.cuda().is_capturing(stream.raw()) }.map_err(to_exception)? {
        return Err(PyRuntimeError::new_err(
            "the stream is capturing a CUDA graph, which could go on using memory that dx has \
             freed; call this function outside the capture",
        ));
    }
    Ok(())
}
