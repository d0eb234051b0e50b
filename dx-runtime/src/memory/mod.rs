//! Device memory: who owns it, how it is reused, and which queued work uses it.

pub mod allocation;
pub mod block;
pub mod claims;
pub mod context;
mod launchers;
pub mod pool;
pub mod timeline;
pub mod transfer;
pub mod uses;
pub mod value;
