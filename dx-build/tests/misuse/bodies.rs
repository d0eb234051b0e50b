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
pub fn assigned(out: &[DxCell<u32>], counts: &[DxAtomic<u32>], shadowed: &[DxCell<u32>]) {
    let tile = dx_shared!([[u32; 4]; 4]);
    out[0] = 1; //~ ERROR write `cells[i].set(value)`
    tile[0][1] += 1; //~ ERROR write `cells[i].update(|old| ...)`
    counts[0] += 1; //~ ERROR write `atomics[i].fetch_add(value)`
    let mut shadowed = [shadowed[0].get(); 2];
    shadowed[0] = 1;
}

#[dx_device]
pub fn assigned_in_a_helper(out: &[DxCell<u32>]) {
    out[0] = 1; //~ ERROR write `cells[i].set(value)`
}

#[dx_global]
pub fn exchanged(value: Option<u32>) {
    warp::shuffle(warp::ALL, value, 0); //~ ERROR is not `Pod`
    block::reduce(value, Option::or); //~ ERROR is not `Pod`
}

#[dx_global]
pub fn shared() {
    dx_shared!(u32); //~ ERROR write `dx_shared!([T; N])`
    dx_shared!([u32, 4]); //~ ERROR write `dx_shared!([T; N])`
    dx_shared!([bool; 4]); //~ ERROR in shared memory and between threads, store it as an integer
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
