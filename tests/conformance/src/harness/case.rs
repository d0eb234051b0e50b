//! What a case is, and how it is registered.

use std::panic::Location;
use std::sync::RwLock;

use super::*;

/// One check, to be run on each device.
pub struct Case {
    pub(crate) path: &'static str,
    pub(crate) check: fn(&Queue) -> Check,
    /// It fills or measures memory, so no other case may run beside it.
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

    /// Runs it on a queue of its own. A failed assertion unwinds.
    pub fn run(&self, device: &Device) -> Check {
        static RUNNING: RwLock<()> = RwLock::new(());
        // A failed case leaves nothing in it broken.
        let _turn = match self.alone {
            true => (Some(RUNNING.write().unwrap_or_else(|it| it.into_inner())), None),
            false => (None, Some(RUNNING.read().unwrap_or_else(|it| it.into_inner()))),
        };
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
    /// dx refused, because of what the device lacks. Only a modest device may.
    Unsupported(String),
    /// dx refused, where and how the case allows it to.
    Refused(dx_runtime::Error),
    /// The case cannot run on this device, for this reason.
    Skipped(&'static str),
}

impl<E: std::error::Error + 'static> From<E> for Stop {
    #[track_caller]
    fn from(error: E) -> Self {
        let text = format!("{}: {error}", Location::caller());
        match (&error as &dyn std::error::Error).downcast_ref::<dx_runtime::Error>() {
            Some(error) if is_past_the_device(error) => Self::Unsupported(text),
            _ => Self::Failed(text),
        }
    }
}

fn is_past_the_device(error: &dx_runtime::Error) -> bool {
    let is_cut_short = error.panic().is_some() && error.to_string().contains("llvmpipe ends");
    error.kind() == ErrorKind::Unsupported || is_cut_short
}

/// Registers functions of this module as cases. After `alone:`, none runs beside another.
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
