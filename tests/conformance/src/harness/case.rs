//! What a case is, and how it is registered.

use std::panic::Location;
use std::sync::{PoisonError, RwLock};

use super::*;

/// One check, to be run on each device.
pub struct Case {
    pub(crate) path: &'static str,
    pub(crate) check: fn(&Queue) -> Check,
    /// Whether it fills or measures memory, so that no other case may run at the same time.
    pub(crate) alone: bool,
}

inventory::collect!(Case);

impl Case {
    /// Every case, in order of name.
    pub fn all() -> Vec<&'static Self> {
        let mut cases: Vec<_> = inventory::iter::<Self>().collect();
        cases.sort_by_key(|case| case.path);
        cases
    }

    /// Its topic and function, as in `block::shared::nested_arrays`.
    pub fn name(&self) -> String {
        self.path
            .trim_start_matches(concat!(env!("CARGO_CRATE_NAME"), "::"))
            .replace("::check::", "::")
    }

    /// Runs the case on a new queue of `device`.
    ///
    /// # Errors
    ///
    /// A [`Stop`] if the case meets an error, is refused or is skipped.
    ///
    /// # Panics
    ///
    /// If one of the case's assertions fails.
    pub fn run(&self, device: &Device) -> Check {
        static RUNNING: RwLock<()> = RwLock::new(());
        // The lock protects no data, so it is still usable after a failed case has poisoned it.
        let (_exclusive, _shared);
        if self.alone {
            _exclusive = RUNNING.write().unwrap_or_else(PoisonError::into_inner);
        } else {
            _shared = RUNNING.read().unwrap_or_else(PoisonError::into_inner);
        }
        let queue = device.queue()?;
        (self.check)(&queue)?;
        Ok(queue.wait()?)
    }
}

/// How a case ended.
pub type Check<T = ()> = Result<T, Stop>;

/// Why a case did not pass.
#[derive(Debug)]
pub enum Stop {
    /// An error that the case did not expect.
    Failed(String),
    /// dx refused because of what the device lacks. This is a failure without `--allow-refusals`.
    Unsupported(String),
    /// dx refused, as the case expects it to on this device.
    Refused(dx_runtime::Error),
    /// The case cannot run on this device, for this reason.
    Skipped(&'static str),
}

impl<E: std::error::Error + 'static> From<E> for Stop {
    #[track_caller]
    fn from(error: E) -> Self {
        let text = format!("{}: {error}", Location::caller());
        match (&error as &dyn std::error::Error).downcast_ref::<dx_runtime::Error>() {
            Some(error) if is_device_limit(error) => Self::Unsupported(text),
            _ => Self::Failed(text),
        }
    }
}

/// Whether the error is a refusal, or the panic that reports a loop that llvmpipe ended early.
fn is_device_limit(error: &dx_runtime::Error) -> bool {
    let is_cut_short = error.panic().is_some() && error.to_string().contains("llvmpipe ends");
    error.kind() == ErrorKind::Unsupported || is_cut_short
}

/// Registers functions of this module as cases. Those after `alone:` run with no other case.
macro_rules! cases {
    ($($check:ident),* $(,)?) => { cases!(@ false, $($check),*); };
    (alone: $($check:ident),* $(,)?) => { cases!(@ true, $($check),*); };
    (@ $alone:literal, $($check:ident),*) => {$(
        inventory::submit!($crate::Case {
            path: concat!(module_path!(), "::", stringify!($check)),
            check: $check,
            alone: $alone,
        });
    )*};
}
