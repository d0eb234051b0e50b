#![no_std]
use dx_std::prelude::*;

#[dx_global]
pub fn sizeless() {
    dx_shared!([()]); //~ ERROR needs elements with a size
}
