//! A CUDA event.

use std::sync::Arc;
use std::time::Duration;

use cust::sys::CUevent_flags::{
    CU_EVENT_BLOCKING_SYNC, CU_EVENT_DISABLE_TIMING, CU_EVENT_INTERPROCESS,
};
use cust::sys::{CUevent_st, CUipcEventHandle};

use super::api::{self, Handle};
use super::context::Context;
use crate::backend::own;
use crate::driver::Event;
use crate::types::cuda::Failure;
use crate::{EventOptions, Result};

pub struct CudaEvent {
    pub raw: Handle<CUevent_st>,
    handle: Option<Box<[u8; 64]>>,
    context: Arc<Context>,
}

impl CudaEvent {
    pub fn new(context: &Arc<Context>, options: EventOptions) -> Result<Self> {
        let flags = [
            (options.blocking, CU_EVENT_BLOCKING_SYNC),
            (!options.timing, CU_EVENT_DISABLE_TIMING),
            (options.inter_process, CU_EVENT_INTERPROCESS),
        ];
        let flags = flags.into_iter().map(|(on, flag)| if on { flag as u32 } else { 0 }).sum();
        // SAFETY: it only writes the handle.
        let raw = context.made(|raw| unsafe { api::cuEventCreate(raw, flags) })?;
        let mut event = Self { raw, handle: None, context: context.clone() };
        if options.inter_process {
            let mut handle = CUipcEventHandle { reserved: [0; 64] };
            // SAFETY: the event is live, and was made for this.
            let export = || unsafe { api::cuIpcGetEventHandle(&mut handle, event.raw.0) };
            context.call(export).check()?;
            event.handle = Some(Box::new(handle.reserved.map(|byte| byte as u8)));
        }
        Ok(event)
    }

    /// # Safety
    ///
    /// The handle must be that of a live event of another process.
    pub unsafe fn open(context: &Arc<Context>, handle: [u8; 64]) -> Result<Self> {
        let handle = CUipcEventHandle { reserved: handle.map(|byte| byte as _) };
        // SAFETY: passed on from the caller.
        let raw = context.made(|raw| unsafe { api::cuIpcOpenEventHandle(raw, handle) })?;
        Ok(Self { raw, handle: None, context: context.clone() })
    }
}

impl Event for CudaEvent {
    fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        self.context.call(|| unsafe { api::cuEventSynchronize(self.raw.0) }).check()
    }

    fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is live.
        self.context.call(|| unsafe { api::cuEventQuery(self.raw.0) }).unless(Failure::NotReady)
    }

    fn since(&self, earlier: &dyn Event) -> Result<Duration> {
        let earlier = own::<Self>(earlier).raw.0;
        // SAFETY: both events are live.
        let milliseconds: f32 = self
            .context
            .answer(|time| unsafe { api::cuEventElapsedTime(time, earlier, self.raw.0) })?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1000.0))
    }

    fn handle(&self) -> Option<[u8; 64]> {
        self.handle.as_deref().copied()
    }
}

impl Drop for CudaEvent {
    fn drop(&mut self) {
        // SAFETY: the driver keeps a destroyed event until it has fired.
        self.context.call(|| unsafe { api::cuEventDestroy_v2(self.raw.0) }).ignore();
    }
}
