//! The kernels, by domain.

// Every file takes the attribute from here and not from the prelude, since they are compiled twice.
use super::dx_global;

pub mod arrays;
pub mod assorted;
pub mod dense;
pub mod diverse;
pub mod finance;
pub mod fresh;
pub mod further;
pub mod graphs;
pub mod images;
pub mod integers;
pub mod latest;
pub mod learning;
pub mod medley;
pub mod miscellany;
pub mod mixed;
pub mod motley;
pub mod physics;
pub mod stencils;
pub mod sundry;
pub mod unseen;
pub mod varied;
