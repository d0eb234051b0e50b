//! Reading an environment variable.

use std::env;

/// An empty variable counts as unset, as shells make it easy to clear one that way.
pub fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}
