//! Turning a kernel's panic into a value.
//!
//! Only a panic hook learns where a panic happened, so dx puts one in front of the program's own.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, Once};

use dx_abi::Cause;
use dx_std::__private::in_kernel;

use crate::{Error, Location, lock};

/// Why a thread did not return.
pub enum Stop {
    Panicked {
        location: Option<Location>,
        message: Option<String>,
    },
    /// The backend could not go on.
    Failed(Error),
}

impl Stop {
    pub fn deadlock() -> Self {
        Self::Panicked { location: None, message: Cause::Deadlock.message().map(str::to_owned) }
    }
}

thread_local! {
    static LOCATION: Cell<Option<Location>> = const { Cell::new(None) };
}

pub fn install_hook() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(push_hook);
}

fn push_hook() {
    // When panics abort, the usual message is the only report that there will be.
    if cfg!(panic = "abort") || std::thread::panicking() {
        return;
    }
    // Between taking the hook and setting it, another thread must not do the same.
    static SWAPPING: Mutex<()> = Mutex::new(());
    let _swapping = lock(&SWAPPING);
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !in_kernel() {
            return previous(info);
        }
        LOCATION.set(info.location().map(|at| Location {
            file: at.file().to_owned(),
            line: at.line(),
            column: at.column(),
        }));
    }));
}

/// Ends the running kernel thread.
pub fn raise(stop: Stop) -> ! {
    panic::resume_unwind(Box::new(stop))
}

/// Runs kernel threads one after another until one panics, and catches that panic.
#[inline]
pub fn stop_of(threads: impl FnOnce()) -> Result<(), Stop> {
    panic::catch_unwind(AssertUnwindSafe(threads)).map_err(|payload| {
        let payload = match payload.downcast::<Stop>() {
            Ok(stop) => return *stop,
            Err(payload) => payload,
        };
        let location = LOCATION.take();
        if location.is_none() {
            // The program has replaced dx's hook, so install it again for the next panic.
            push_hook();
        }
        let literal = payload.downcast_ref::<&str>().map(|&message| message.to_owned());
        let message = literal.or_else(|| payload.downcast::<String>().ok().map(|message| *message));
        Stop::Panicked { location, message }
    })
}
