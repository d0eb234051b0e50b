use dx_kernels::prelude::*;
use dx_runtime::prelude::*;

#[derive(Clone, Copy)]
pub struct Unknown(f32);

static SCALE: f32 = 2.0;

pub fn captures(q: &Queue, x: &Buffer<f32>, borrowed: &f32, host: Vec<f32>, unknown: Unknown) {
    let forever: &'static f32 = &SCALE;
    let pointer = &raw const SCALE;
    let pair = (1.0f32, forever);
    q.iter(x).map(dx_fn!(move |x| x * *borrowed)); //~ ERROR cannot capture a `&f32`
    q.iter(x).map(dx_fn!(move |x| x * *forever)); //~ ERROR copy the value first
    q.iter(x).map(dx_fn!(move |x| x * unsafe { *pointer })); //~ ERROR cannot capture a `*const f32`
    q.iter(x).map(dx_fn!(move |x| x * *{ pair }.1)); //~ ERROR cannot capture a `(f32, &f32)`
    q.iter(x).map(dx_fn!(move |x| x * host[0])); //~ ERROR upload it and capture the `Buffer`
    q.iter(x).map(dx_fn!(move |x| x * { unknown }.0)); //~ ERROR #[derive(Clone, Copy, DxData)]
}

pub fn syntax(q: &Queue, x: &Buffer<f32>) {
    q.iter(x).map(|x: f32| x); //~ ERROR WrappedInDxFn
    dx_fn!(f32::abs); //~ ERROR takes a closure
    dx_fn!(quick, |x: f32| x); //~ ERROR write `fast_math` or `platform_math`
    dx_fn!(async |x: f32| x); //~ ERROR neither `async`
}

pub fn chains(q: &Queue, x: &Buffer<f32>, host: &[f32]) {
    q.iter(host); //~ ERROR upload a slice or a `Vec` first
    q.iter(x.view(1..)); //~ ERROR add a `?`
    q.iter(x).filter(dx_fn!(|&x| x > 0.0)).enumerate(); //~ ERROR call `enumerate` before `filter`
    q.iter(x).map(dx_fn!(|x| x > 0.0)).sum(); //~ ERROR `map` the items to such a number
    q.iter(x).map(dx_fn!(|x| Some(x))).reduce(dx_fn!(|a, _| a)); //~ ERROR cannot combine items
    q.iter(x).min_by_key(dx_fn!(|&x| (x, x))); //~ ERROR cannot be a key
}

pub fn gathers_from_its_output(q: &Queue, mut x: Buffer<f32>) {
    let _ = q.iter(&mut x).for_each(dx_fn!(|y| *y = x[0])); //~ ERROR also borrowed as mutable
}

pub fn changes_a_capture(q: &Queue, x: &Buffer<f32>, total: f32) {
    let _ = q.iter(x).for_each(dx_fn!(|x| total += x)); //~ ERROR cannot assign twice
}

pub fn keeps_an_item(q: &'static Queue, x: &'static mut Buffer<f32>) {
    fn keep(_: &'static mut f32) {}
    let _ = q.iter(x).for_each(dx_fn!(|x| keep(x))); //~ ERROR escapes
}
