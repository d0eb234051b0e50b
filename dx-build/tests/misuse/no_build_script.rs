#![no_std]
use dx_std::prelude::*;

#[dx_global]
pub fn kernel() {} //~ ERROR a build.rs with `fn main() { dx_build::build() }`
