//! N-dimensional arrays, and zipped outputs.

mod copies;
mod elements;
#[cfg(not(target_arch = "nvptx64"))]
mod model;
mod rows;
mod tiles;
mod together;
