//! Device memory: who owns it, how it is reused, which queued work uses it, and which panics may
//! have poisoned it.

pub mod access;
pub mod allocation;
pub mod bands;
pub mod block;
pub mod claims;
pub mod context;
pub mod epoch;
pub mod pool;
pub mod reader;
pub mod recorded;
pub mod reports;
pub mod submission;
pub mod taints;
pub mod timeline;
pub mod transfer;
pub mod uses;
pub mod value;
