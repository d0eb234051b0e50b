//! The operating system that builds run on.

use std::env;

use crate::cargo;

#[derive(Clone, Copy, PartialEq)]
pub enum Platform {
    Linux,
    Windows,
    Other,
}

impl Platform {
    /// The platform of rustc's host, for which cargo compiles build scripts such as cust's. With no
    /// rustc it is this program's own.
    pub fn of_builds() -> Self {
        let version = cargo::output(cargo::rustc().arg("-vV")).unwrap_or_default();
        let host = version.lines().find_map(|line| line.strip_prefix("host: "));
        match host.unwrap_or(env::consts::OS) {
            host if host.contains("linux") => Self::Linux,
            host if host.contains("windows") => Self::Windows,
            _ => Self::Other,
        }
    }
}
