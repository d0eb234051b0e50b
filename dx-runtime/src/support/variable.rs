//! Reading an environment variable.

use std::env;

/// Whether a switch such as `DX_INEXACT` is set to anything but `0`.
pub fn is_switched_on(name: &str) -> bool {
    variable(name).is_some_and(|value| value != "0")
}

/// The trimmed value. An empty variable counts as unset, as shells make it easy to clear one that
/// way.
pub fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}
