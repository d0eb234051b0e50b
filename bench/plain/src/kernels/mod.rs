//! The kernels, by domain.

// Every file takes the attribute from its parent, and not from the prelude. Another parent can
// therefore include the same files and have them compiled with other options.
use dx_std::prelude::dx_global;

pub mod dense;
pub mod finance;
pub mod graphs;
pub mod images;
pub mod integers;
pub mod learning;
pub mod physics;
pub mod stencils;
