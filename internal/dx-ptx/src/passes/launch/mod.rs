//! The passes that run when a kernel is loaded for a kind of launch.

pub mod convert_ifs;
pub mod merge_checks;
pub mod narrow;
pub mod read_ahead;
pub mod sink_stores;
pub mod specialise;
mod unit_strides;
pub mod use_butterflies;
