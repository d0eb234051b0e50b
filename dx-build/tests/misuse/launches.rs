use dx_runtime::prelude::*;
use dx_std::prelude::*;

#[dx_global]
pub fn scale(_: f32, _: &[f32], _: Split<f32>) {}

#[dx_global]
pub fn single(_: &[DxCell<f32>]) {}

#[dx_global]
pub fn image(_: Split2<f32>) {}

#[dx_global]
pub unsafe fn raw(_: *mut f32) {}

pub fn plain(_: f32) {}

pub fn types(q: &Queue, l: Launch, x: Buffer<f32>, mut y: Buffer<f32>, n: Buffer<u32>) {
    q.launch(l, scale, (2.0, &x)); //~ ERROR one argument for each parameter
    q.launch(l, scale, (2.0, &x, &mut y, 1)); //~ ERROR one argument for each parameter
    q.launch(l, single, &mut y); //~ ERROR a single one is written `(x,)`
    q.launch(l, scale, (2.0f64, &x, &mut y)); //~ ERROR the kernel takes `f32`, and `f64` is not an argument
    q.launch(l, scale, (2.0, &n, &mut y)); //~ ERROR Buffer<u32>` is not an argument
    q.launch(l, scale, (2.0, &[1.0f32][..], &mut y)); //~ ERROR `&buffer` for `&[T]`
    q.launch(l, scale, (2.0, &x, &y)); //~ ERROR pass `&mut buffer` for `Split<T>`
    q.launch(l, single, (&y,)); //~ ERROR pass `&mut buffer` for `Split<T>`, `&[DxCell<T>]`
    q.launch(l, image, (&mut y,)); //~ ERROR `buffer.rows_mut(width)` for `Split2<T>`
    q.launch(l, raw, (&mut y,)); //~ ERROR launch an `unsafe fn` kernel with `launch_unsafe`
    dx_exec_kernel(1, 1, raw, (&mut y,)); //~ ERROR launch an `unsafe fn` kernel with `launch_unsafe`
    unsafe { q.launch_unsafe(l, single, (&mut y,)) }; //~ ERROR launch a safe kernel with `launch`
    q.launch(l, plain, (1.0,)); //~ ERROR to implement `IntoKernel
    q.write(&x, &[1.0]); //~ ERROR pass `&mut buffer` or a `ViewMut`
    q.upload(&["text"]); //~ ERROR cannot live in device memory
    q.launch(l, scale, (2.0, &x, y.view_mut(..))); //~ ERROR add a `?`
    q.write(y.view_mut(..), &[1.0]); //~ ERROR add a `?`
    q.download(x.view(..)); //~ ERROR add a `?`
}

#[dx_global]
pub fn plane(_: NdSlice<f32, 2>, _: NdSplit<f32, 2>) {}

pub fn arrays(q: &Queue, l: Launch, mut a: NdBuffer<f32, 2>, volume: NdBuffer<f32, 3>) {
    q.launch(l, plane, (&volume, &mut a)); //~ ERROR just `N` axes
    q.launch(l, plane, (&a, &a)); //~ ERROR `&mut array` for `NdSplit<T, N>`
    a.slice((1, ..)); //~ ERROR use `index_axis`
}

pub fn invalid_values(q: &Queue, mut flags: ViewMut<bool>, bytes: View<u8>) {
    q.zeros::<std::num::NonZero<u8>>(1); //~ ERROR make its buffer with `upload` or `filled`
    q.device().pinned::<char>(1); //~ ERROR is not `Pod`
    unsafe { bytes.cast::<bool>() }; //~ ERROR is not `Pod`
    unsafe { flags.cast::<u8>() }; //~ ERROR `bool: Pod`
}

pub fn aliased(q: &Queue, l: Launch, mut y: Buffer<f32>) {
    let _ = q.launch(l, scale, (2.0, &y, &mut y)); //~ ERROR also borrowed as immutable
}

pub fn unchecked(q: &Queue, l: Launch, mut y: Buffer<f32>) {
    let _ = q.launch_unsafe(l, raw, (&mut y,)); //~ ERROR requires unsafe
}
