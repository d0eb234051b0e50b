//! How a launch's arguments reach a kernel.
//!
//! Every kernel takes one parameter buffer, whose layout dx-abi defines. The host writes it through
//! [`arg::Arg`], and the kernel reads it through [`param::Param`]. Passing a single buffer keeps
//! rustc's own rules for kernel arguments out of the picture.

pub mod arg;
#[cfg(target_arch = "nvptx64")]
pub mod describe;
pub mod param;
pub mod text;
