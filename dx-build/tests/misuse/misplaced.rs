use dx_std::prelude::*;

#[dx_global]
pub fn kernel() {} //~ ERROR move this kernel to src/lib.rs

fn main() {}
