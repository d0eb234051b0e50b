#![no_std]
use dx_std::prelude::*;

#[dx_global]
pub fn twice(out: Split<u32>) {
    let _ = out.clone(); //~ ERROR no method named `clone` found for struct `dx_std::Split
}

#[dx_global]
pub fn again(out: Split<u32>) {
    for _ in out {}
    for _ in out {} //~ ERROR use of moved value
}

#[dx_global]
pub fn read_only(x: &[u32]) {
    x[0] = 1; //~ ERROR behind a `&` reference
}

#[dx_global]
pub fn shared() {
    dx_shared!(u32); //~ ERROR write `dx_shared!([T; N])`
    dx_shared!([u32, 4]); //~ ERROR write `dx_shared!([T; N])`
    dx_shared!([bool; 4]); //~ ERROR store a `bool`, `char` or enum as an integer
    dx_shared!([DxCell<u32>; 4]); //~ ERROR for a `DxCell<T>`, write `T`
}

#[dx_global]
pub fn shared_by_variable(n: usize) {
    dx_shared!([u32; n]); //~ ERROR non-constant value
}

#[dx_global]
pub fn unroll() {
    dx_unroll!(for _ in 0..=4 {}); //~ ERROR write `dx_unroll!(for i in START..END { ... })`
    dx_unroll!(for _ in 0..2 * 2 {}); //~ ERROR an expression in parentheses
    dx_unroll!(while true {}); //~ ERROR write `dx_unroll!(for i in START..END { ... })`
}

#[dx_global]
pub fn unroll_by_variable(n: usize) {
    dx_unroll!(for _ in 0..n {}); //~ ERROR non-constant value
}

#[dx_global]
pub fn unroll_with_return() {
    dx_unroll!(for _ in 0..4 {
        return; //~ ERROR `return;` in a function whose return type is not `()`
    });
}
