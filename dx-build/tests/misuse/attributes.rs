#![no_std]
use dx_std::prelude::*;

#[dx_global]
pub struct NotAFunction; //~ ERROR `#[dx_global]` goes on a function

#[dx_global(threads = 4)] //~ ERROR unknown option `threads`; write `block = ...`
pub fn unknown_option() {}

#[dx_global(block = 4, block = 8)] //~ ERROR `block` is given twice
pub fn option_twice() {}

#[dx_global(block)] //~ ERROR write `block = x`, `(x, y)` or `(x, y, z)`
pub fn block_without_size() {}

#[dx_global(block = [16, 16])] //~ ERROR write `block = x`, `(x, y)` or `(x, y, z)`
pub fn block_as_array() {}

#[dx_global(block = (2, 2, 2, 2))] //~ ERROR write `block = x`, `(x, y)` or `(x, y, z)`
pub fn block_of_four_axes() {}

#[dx_global(registers)] //~ ERROR write `registers = n`
pub fn registers_without_number() {}

#[dx_global(cuda_only = true)] //~ ERROR write `cuda_only` alone
pub fn flag_with_value() {}

#[dx_global(N = [4])]
pub fn unlisted_type<T: Pod, const N: usize>(_: &[T]) {} //~ ERROR add `T = [u32, f32]`

#[dx_global(T = [u8])]
pub fn unlisted_constant<T, const N: usize>() {} //~ ERROR add `N = [4, 8]`

#[dx_global(T = f32)] //~ ERROR list the values in brackets: `T = [...]`
pub fn no_brackets<T: Pod>(_: &[T]) {}

#[dx_global(T = [f32, f32])] //~ ERROR `f32` is listed twice
pub fn value_twice<T: Pod>(_: &[T]) {}

#[dx_device(fast)] //~ ERROR write `#[dx_device]` or `#[dx_device(cuda_only)]`
pub fn device_option() {}

#[dx_device]
pub struct DeviceStruct; //~ ERROR other items need no mark

#[dx_host(only)] //~ ERROR `#[dx_host]` takes no options
pub fn host_option() {}

#[dx_constant(fast)] //~ ERROR `#[dx_constant]` takes no options
pub static OPTION: u32 = 0;

#[dx_constant]
pub const CONST: u32 = 0; //~ ERROR `#[dx_constant]` goes on a `static`

#[dx_constant]
pub static mut MUTABLE: u32 = 0; //~ ERROR pass the data as a kernel parameter

#[dx_constant]
pub static TEXT: &str = ""; //~ ERROR cannot live in device memory
