#![no_std]
use dx_std::prelude::*;

#[derive(Clone, Copy)]
pub struct Opaque(u32);

#[dx_global]
pub fn not_pod(
    _: Opaque, //~ ERROR add `#[derive(Clone, Copy, DxData)]`
) {}

#[dx_global]
pub fn foreign_elements(
    _: Split<Opaque>, //~ ERROR the version of glam must be 0.30 or 0.34
) {}

#[dx_global]
pub fn text(
    _: &str, //~ ERROR pass a buffer as `&[T]`
) {}

#[dx_global]
pub fn flags(
    _: &[DxCell<bool>], //~ ERROR in a `DxCell` they must be `Pod`
) {}

#[dx_global]
pub fn reference(
    _: &f32, //~ ERROR pass a value as a number
) {}

type Exclusive<'a> = &'a mut [f32];

#[dx_global]
pub fn exclusive_alias(
    _: Exclusive, //~ ERROR `Split<T>` or `&[DxCell<T>]`
) {}

type Forever = &'static [f32];

#[dx_global]
pub fn forever_alias(
    _: Forever, //~ ERROR only_borrowed_for_the_launch
) {}

#[dx_global(block = 2048)] //~ ERROR a block has 1 to 1024 threads
pub fn large_block() {}

#[dx_global(registers = 16)] //~ ERROR `registers` is from 24 to 255
pub fn too_few_registers() {}

#[dx_global(block = 0)] //~ ERROR a block has 1 to 1024 threads
pub fn empty_block() {}

#[dx_global(block = (1, 1, 128))] //~ ERROR at most 64 along z
pub fn deep_block() {}

#[dx_global] //~ ERROR pass large values in a buffer
pub fn large_value(_: [f32; 256]) {}
