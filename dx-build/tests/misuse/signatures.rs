#![no_std]
use dx_std::prelude::*;

#[dx_global]
pub fn returns() -> u32 { 0 } //~ ERROR write results to a `Split<T>` or `&[DxCell<T>]`

#[dx_global]
pub async fn asynchronous() {} //~ ERROR a kernel cannot be `async`

#[dx_global]
pub const fn constant() {} //~ ERROR remove the keyword

#[dx_global]
pub extern "C" fn foreign() {} //~ ERROR remove `extern`

#[dx_global]
pub fn lifetime<'a>(_: &'a [u8]) {} //~ ERROR leave the lifetime out

#[dx_global]
pub fn many(
    _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8,
    _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8,
    _: u8, //~ ERROR group some in a `#[derive(DxParams)]` struct
) {}

pub struct Solver;
impl Solver {
    #[dx_global]
    pub fn method(&self) {} //~ ERROR move it out of the `impl`
}

#[dx_global]
pub fn exclusive(_: &mut [f32]) {} //~ ERROR take `Split<T>` to give each element to one thread, or `&[DxCell<T>]`

#[dx_global]
pub fn forever(_: &'static [f32]) {} //~ ERROR remove `'static`

#[dx_global]
pub fn pointer(_: *mut f32) {} //~ ERROR add `unsafe`, or take a slice

#[dx_global]
pub fn anonymous(_: impl Pod) {} //~ ERROR name the type as a generic parameter

#[dx_global]
pub fn anonymous_element(_: &[impl Pod]) {} //~ ERROR name the type as a generic parameter
