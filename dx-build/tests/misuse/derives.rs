#![no_std]
use dx_std::prelude::*;

#[derive(Clone, Copy, Pod)]
pub enum Colour { Red } //~ ERROR store an enum as an integer

#[derive(Clone, Copy, Pod)]
pub struct Loose(u8, u32); //~ ERROR add `#[repr(C)]`

#[derive(Clone, Copy, Pod)]
#[repr(C, packed)] //~ ERROR remove `packed`
pub struct Packed(u8, u32);

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Flagged {
    on: bool, //~ ERROR store a `bool`, `char` or enum as an integer
}

#[derive(DxParams)]
pub struct Unnamed(u32); //~ ERROR a struct with named fields

#[derive(DxParams)]
pub struct Lifetimes<'a, 'b> { //~ ERROR use one lifetime
    x: &'a [u8],
    y: &'b [u8],
}

#[derive(DxParams)]
pub struct Exclusive<'a> {
    x: &'a mut [u8], //~ ERROR take `Split<T>`
}

#[derive(DxParams)]
pub struct Letter {
    x: char, //~ ERROR pass a value as a number
}
