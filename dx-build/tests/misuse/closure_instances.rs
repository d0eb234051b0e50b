use dx_kernels::prelude::*;
use dx_runtime::prelude::*;

pub fn would_write_twice(q: &Queue, x: &mut Buffer<f32>) {
    let halves = q.iter(x).map(dx_fn!(|x| core::mem::replace(x, *x / 2.0)));
    let _ = halves.filter(dx_fn!(|&x| x > 1.0)).collect(); //~ ERROR may call a closure twice
}

pub fn calls_a_plain_closure(q: &Queue, x: &Buffer<f32>, scale: &'static f32) {
    let plain = move |x: f32| x * scale;
    let _ = q.iter(x).map(dx_fn!(|x| plain(x))); //~ ERROR make it with `dx_fn!`
}

#[allow(non_snake_case)]
pub fn looks_like_a_constant(q: &Queue, x: &mut Buffer<f32>, A: f32) {
    let _ = q.iter(x).for_each(dx_fn!(|x| *x *= A)); //~ ERROR needs a lower-case name
}
