//! What a driver call returns.

use std::ffi::{CStr, c_int};
use std::ptr;

use super::api;
use crate::error::nvidia;
use crate::{Error, Result};

#[derive(Clone, Copy)]
#[repr(transparent)]
#[must_use]
pub struct Status(c_int);

impl Status {
    pub const SUCCESS: Self = Self(0);

    #[inline]
    pub fn is_success(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn check(self) -> Result<()> {
        if self.is_success() { Ok(()) } else { Err(self.error()) }
    }

    /// Whether the call succeeded. The code `answer` gives `false`, and any other is an error.
    pub fn unless(self, answer: crate::types::cuda::Failure) -> Result<bool> {
        if self.0 == answer.code() { Ok(false) } else { self.check().map(|()| true) }
    }

    /// Whether the call may have been refused because its context was not the current one.
    #[inline]
    pub fn is_about_context(self) -> bool {
        const INVALID_CONTEXT: c_int = 201;
        const INVALID_HANDLE: c_int = 400;
        const CONTEXT_IS_DESTROYED: c_int = 709;
        matches!(self.0, INVALID_CONTEXT | INVALID_HANDLE | CONTEXT_IS_DESTROYED)
    }

    /// Discards the status of a release in `drop`. That fails only once the context is lost, which
    /// frees everything.
    pub fn ignore(self) {}

    #[cold]
    fn error(self) -> Error {
        nvidia::error(self.0, self.name())
    }

    fn name(self) -> Option<String> {
        let mut name = ptr::null();
        // SAFETY: on success the driver gives a static string.
        unsafe {
            let is_known = api::is_loaded() && api::cuGetErrorName(self.0, &mut name).0 == 0;
            (is_known && !name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into())
        }
    }
}
