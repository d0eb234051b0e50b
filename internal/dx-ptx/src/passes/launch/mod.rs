//! The passes that run when a kernel is loaded for a kind of launch.

pub mod answer_queries;
pub mod convert_ifs;
pub mod fold_ballots;
mod fold_conditions;
pub mod fold_offsets;
pub mod hoist_arithmetic;
pub mod merge_checks;
pub mod narrow;
mod predicated;
pub mod read_ahead;
pub mod sink_stores;
pub mod specialise;
mod straight_loop;
mod unit_strides;
pub mod unroll_walks;
pub mod use_butterflies;
