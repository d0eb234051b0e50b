//! A CUDA event.

use std::sync::Arc;
use std::time::Duration;

use cust::sys::{CUevent_flags, CUevent_st, CUstream};

use super::api::{self, Handle};
use super::context::Context;
use crate::Result;
use crate::backend::{Mark, own};

pub struct CudaEvent {
    pub raw: Handle<CUevent_st>,
    context: Arc<Context>,
}

impl CudaEvent {
    /// # Safety
    ///
    /// The stream must be live, and belong to the context.
    pub unsafe fn record(
        context: &Arc<Context>,
        stream: CUstream,
        flags: CUevent_flags,
    ) -> Result<Self> {
        // SAFETY: it only writes the handle.
        let create = |raw| context.call(|| unsafe { api::cuEventCreate(raw, flags as u32) });
        let event = Self { raw: Handle::made(create)?, context: context.clone() };
        // SAFETY: passed on from the caller.
        unsafe { api::cuEventRecord(event.raw.0, stream) }.check()?;
        Ok(event)
    }
}

impl Mark for CudaEvent {
    fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        self.context.call(|| unsafe { api::cuEventSynchronize(self.raw.0) }).check()
    }

    fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is live.
        self.context.call(|| unsafe { api::cuEventQuery(self.raw.0) }).ready()
    }

    fn since(&self, earlier: &dyn Mark) -> Result<Duration> {
        let (mut milliseconds, earlier) = (0.0, own::<Self>(earlier).raw.0);
        // SAFETY: both events are live.
        let query = || unsafe { api::cuEventElapsedTime(&mut milliseconds, earlier, self.raw.0) };
        self.context.call(query).check()?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1000.0))
    }
}

impl Drop for CudaEvent {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a destroyed event until it has fired.
        self.context.call(|| unsafe { api::cuEventDestroy_v2(self.raw.0) }).ignore();
    }
}
