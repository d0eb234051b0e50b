#![no_std]
use dx_std::prelude::*;

#[dx_global]
pub fn long_unroll() {
    dx_unroll!(for _ in 0..257 {}); //~ ERROR dx_unroll! takes at most 256 steps
}
