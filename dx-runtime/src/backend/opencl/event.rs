//! The event of a marker or of a copy.

use std::sync::Arc;
use std::time::Duration;

use opencl3::event::{
    CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_PROFILING_COMMAND_END, get_event_info,
    get_event_profiling_info, wait_for_events,
};
use opencl3::types::cl_int;

use super::api::{Checked, Owned};
use crate::Result;
use crate::backend::own;
use crate::driver::Event;
use crate::error::fail;

#[derive(Clone)]
pub struct Marker(pub Arc<Owned>);

impl Marker {
    fn nanoseconds(&self) -> Result<u64> {
        let end = get_event_profiling_info(self.0.get(), CL_PROFILING_COMMAND_END).checked()?;
        match end.into() {
            // Mesa 22.3 gives every event the times 0, 1, 2 and 3.
            ..=3 => {
                fail!(Unsupported, "this driver does not time its events; use the host's clock")
            }
            nanoseconds => Ok(nanoseconds),
        }
    }
}

impl Event for Marker {
    fn wait(&self) -> Result<()> {
        wait_for_events(&[self.0.get()]).checked()
    }

    fn is_done(&self) -> Result<bool> {
        let status = get_event_info(self.0.get(), CL_EVENT_COMMAND_EXECUTION_STATUS).checked()?;
        match cl_int::from(status) {
            failure @ ..0 => Err(failure).checked(),
            status => Ok(status == CL_COMPLETE),
        }
    }

    fn since(&self, earlier: &dyn Event) -> Result<Duration> {
        let start = own::<Self>(earlier).nanoseconds()?;
        Ok(Duration::from_nanos(self.nanoseconds()?.saturating_sub(start)))
    }
}
