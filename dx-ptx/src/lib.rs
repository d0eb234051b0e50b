//! PTX.
mod facts;
pub use facts::{Facts, Refusal};
