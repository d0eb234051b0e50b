//! A CUDA device, with a queue for each stream that it has adopted.

mod call;
mod holds;

use std::sync::{Arc, Mutex};

pub use call::Call;
use dx_runtime::cuda::CudaDevice;
use dx_runtime::{Backend, Device, Queue, Result};
use pyo3::prelude::*;

use crate::library::{Library, Stream};
use crate::tensor::Tensor;
use crate::{lock, to_exception};
use holds::Holds;

/// The most streams to adopt. Each is kept until the process ends, so a program that keeps making
/// streams must not have them all adopted.
const MAX_ADOPTED: usize = 64;

/// The libraries cannot ask dx for memory back, so its pool and its [`Holds`] each keep at most
/// `1 / MEMORY_PARTS` of the GPU's memory.
const MEMORY_PARTS: usize = 16;

/// The open GPUs, which stay open until the process ends.
static GPUS: Mutex<Vec<&'static Gpu>> = Mutex::new(Vec::new());

pub struct Gpu {
    device: Device,
    own_queue: Queue,
    adopted: Mutex<Vec<&'static Adopted>>,
    holds: Mutex<Holds>,
}

/// A queue on one of a library's streams.
struct Adopted {
    library: Library,
    stream: Stream,
    queue: Queue,
    /// The library's object for the stream, which keeps it alive.
    owner: Py<PyAny>,
}

impl Gpu {
    pub fn get(index: usize) -> Result<&'static Self> {
        let mut gpus = lock(&GPUS);
        if let Some(gpu) = gpus.iter().find(|gpu| gpu.device.index() == index) {
            return Ok(gpu);
        }
        let device = Device::open(Backend::Cuda, index)?;
        let spare_bytes = device.info().memory_bytes.unwrap_or(0) / MEMORY_PARTS;
        device.set_pool_limit(spare_bytes);
        let (own_queue, holds) = (device.queue()?, Mutex::new(Holds::new(spare_bytes)));
        let gpu = Box::leak(Box::new(Self { device, own_queue, adopted: Mutex::default(), holds }));
        gpus.push(gpu);
        Ok(gpu)
    }

    /// The GPU, if it is open already.
    fn find(index: usize) -> Option<&'static Self> {
        lock(&GPUS).iter().copied().find(|gpu| gpu.device.index() == index)
    }

    pub fn opened() -> Vec<&'static Self> {
        lock(&GPUS).clone()
    }

    /// The queue for calls that cannot adopt a stream.
    pub fn own_queue(&self) -> &Queue {
        &self.own_queue
    }

    pub fn own_stream(&self) -> Stream {
        Stream::of(&self.own_queue).expect("the queue is on CUDA")
    }

    fn cuda(&self) -> CudaDevice<'_> {
        self.device.cuda().expect("the device is on CUDA")
    }

    /// Waits for every queue, and moves the arrays that they no longer use to `released`.
    pub fn wait(&self, released: &mut Vec<Arc<Tensor>>) -> Result<()> {
        let waited = self.device.wait();
        waited.and(lock(&self.holds).release_finished(released))
    }

    /// The queue on a library's current stream, unless that cannot be kept alive. The stream must
    /// not be capturing.
    fn adopt(
        &self,
        py: Python<'_>,
        library: Library,
        stream: Stream,
    ) -> PyResult<Option<&'static Adopted>> {
        let find = |adopted: &[&'static Adopted]| {
            adopted.iter().copied().find(|it| it.library == library && it.stream == stream)
        };
        let known = lock(&self.adopted);
        if find(&known).is_some() || known.len() >= MAX_ADOPTED {
            return Ok(find(&known));
        }
        drop(known);

        let Some(owner) = library.stream_owner(py, self.device.index(), stream)? else {
            return Ok(None);
        };
        // SAFETY: the owner is never dropped before the queue, and each call checks for a capture.
        let queue = py.detach(|| unsafe { self.cuda().adopt_stream(stream.raw()) });
        let new = Adopted { library, stream, queue: queue.map_err(to_exception)?, owner };
        let mut known = lock(&self.adopted);
        // Another thread may have adopted it meanwhile.
        if find(&known).is_none() {
            known.push(Box::leak(Box::new(new)));
        }
        Ok(find(&known))
    }
}
