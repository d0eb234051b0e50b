//! The passes that run when a kernel is loaded for a kind of launch.

pub mod answer_queries;
pub mod convert_ifs;
pub mod fold_ballots;
mod fold_conditions;
pub mod fold_offsets;
pub mod fold_words;
pub mod hoist_arithmetic;
pub mod merge_checks;
pub mod merge_slow_paths;
pub mod narrow;
mod predicated;
pub mod promote_elements;
pub mod read_ahead;
pub mod separate_panics;
pub mod sink_stores;
pub mod specialise;
mod straight_loop;
pub mod unroll_walks;
pub mod use_butterflies;
pub mod vote_on_guards;
