//! Plain data that the layers above exchange. Nothing here calls a driver.

pub mod backend;
pub mod cuda;
pub mod info;
pub mod options;
pub mod parameter;
pub mod raw;
pub mod resources;
pub mod shape;
