#![no_std]
use dx_std::prelude::*;

#[dx_global]
pub fn kept() {}

#[dx_host]
#[dx_global]
pub fn left_out() {} //~ ERROR move it out of `#[dx_host]`
