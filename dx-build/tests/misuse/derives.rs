#![no_std]
use dx_std::prelude::*;

#[derive(Clone, Copy, Pod)]
pub enum Colour { Red } //~ ERROR derive `DxData` for an enum

#[derive(Clone, Copy, Pod)]
pub struct Loose(u8, u32); //~ ERROR add `#[repr(C)]`

#[derive(Clone, Copy, Pod)]
#[repr(C, packed)] //~ ERROR remove `packed`
pub struct Packed(u8, u32);

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Flagged {
    on: bool, //~ ERROR derive that for a struct that holds one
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
pub struct Word<'a> {
    x: &'a str, //~ ERROR pass a value as a number
}

#[derive(Clone, Copy, DxData)]
pub enum Never {} //~ ERROR no variants

#[derive(Clone, Copy, DxData)]
pub union Either { a: u8, b: bool } //~ ERROR use an enum

#[derive(Clone, Copy, DxData)]
pub struct Borrowed<'a>(&'a [u8]); //~ ERROR derive `DxParams` for a struct of slices

#[derive(Clone, Copy, DxData)]
pub enum Pointing {
    Nowhere,
    At(&'static u8), //~ ERROR it can hold no reference
    Flags(Option<[bool; 2]>), //~ ERROR must be a field of such a type
}
