//! The attributes and derives of dx. Use them through dx-std or dx-cuda-std.
//!
//! They check signatures, add entry points, and send the inexact float methods of a body to `math`.

mod cells;
mod closure;
mod cuda_std;
mod data;
mod embed;
mod floats;
mod global;
mod items;
mod params;
mod pod;
mod print;
mod zips;

use proc_macro::TokenStream;

/// Marks a kernel: a function that every thread of a launch runs.
///
/// The kernel may be in any library, binary, test or example of a package whose `build.rs` calls
/// `dx_build::build()`. Its name then stands for a handle that dx-runtime launches, and cannot be
/// called. A generic kernel is built for whichever arguments the program launches it with.
///
/// | Option | Meaning |
/// |---|---|
/// | `block = 256`, `block = (16, 16)` | The only block size that the kernel may be launched with |
/// | `registers = 64` | A hint for NVIDIA's compilers: a thread's most registers, from 24 to 255 |
/// | `T = [u32, f32]`, `N = [4, 8]` | Instances to build even if nothing launches them, as for a stored file |
/// | `platform_math` | Allows std's `sin` and its like anywhere. A GPU takes them from `math` and the CPU backend from the platform's libm, so their bits differ |
/// | `fast_math` | That, and lets a GPU fuse `a * b + c` and approximate `f32` maths |
/// | `cuda_only` | Allows inline PTX and over 48 KiB of shared memory; other backends refuse it |
///
/// Without those two options, `x.sin()` and the other inexact float methods in its body call
/// `math`.
///
/// It returns nothing, and takes up to 24 parameters: `DxData` values, `&[T]`, `Split<T>`,
/// `Split2<T>`, `&[DxCell<T>]`, `&[DxAtomic<T>]`, `NdSlice`, `NdSplit` and `DxParams` structs. An
/// `unsafe fn` may take raw pointers too. The trait `Arg` says what the host passes for each.
#[proc_macro_attribute]
pub fn dx_global(options: TokenStream, item: TokenStream) -> TokenStream {
    emit(global::expand(options.into(), item.into()))
}

/// Makes a closure that runs on a device, for dx-kernels' `queue.iter(...)`.
///
/// It takes `|x| ...` or `move |x| ...`, after the option `fast_math` or `platform_math` if any, as
/// in `dx_fn!(fast_math, |x| x.exp())`. The options are those of `#[dx_global]`, and hold for the
/// whole kernel that the closure becomes part of. The package's `build.rs` must call
/// `dx_build::build()`.
///
/// | Captured | The body sees |
/// |---|---|
/// | A number, or any other `DxData` | A copy, made where the closure is written |
/// | A `Buffer<T>`, a view or a reference to either | `&[T]` |
/// | Another `dx_fn!` | A value with the method `call` |
///
/// Any other capture is a compile error, a reference to host memory included. Where the body reads
/// only a field, as in `options.scale`, only that field is captured.
#[proc_macro]
pub fn dx_fn(input: TokenStream) -> TokenStream {
    emit(closure::expand(input))
}

/// Has this crate compiled for the GPU, so that the generic kernels that it launches get their PTX.
///
/// A crate with a kernel or a closure needs none, and dx-build finds nearly all others by itself.
/// If it misses one, the launch's error says to write `dx_std::dx_instances!();` among the crate's
/// items.
#[proc_macro]
pub fn dx_instances(input: TokenStream) -> TokenStream {
    let nothing = syn::parse::<syn::parse::Nothing>(input);
    emit(nothing.and_then(|_| embed::open_instances(proc_macro2::Span::call_site())))
}

/// Marks a function that kernels call: its inexact float methods, such as `x.sin()`, call `math`,
/// and it is inlined unless it has its own `#[inline]` attribute.
///
/// A kernel may call any function, so only one with such methods needs the mark. They have the same
/// bits when host code calls the function. Inlining lets the CPU backend compile it for AVX2 and
/// FMA. `#[dx_device(cuda_only)]` leaves it out of the host build, for inline PTX.
#[proc_macro_attribute]
pub fn dx_device(options: TokenStream, item: TokenStream) -> TokenStream {
    emit(items::device(options.into(), item.into()))
}

/// Leaves an item out of the GPU build, so that it may use what only the host has, such as
/// `std::os` or a dependency that does not compile for a GPU.
///
/// For a module in a file of its own, write `dx_std::dx_host! { mod name; }`.
#[proc_macro_attribute]
pub fn dx_host(options: TokenStream, item: TokenStream) -> TokenStream {
    emit(items::host(options.into(), item.into()))
}

/// Puts a `static` of plain data in the GPU's constant memory, of which a kernel may use 64 KiB.
///
/// That is fastest when the threads of a warp read the same element.
#[proc_macro_attribute]
pub fn dx_constant(options: TokenStream, item: TokenStream) -> TokenStream {
    emit(items::constant(options.into(), item.into()))
}

/// Implements `Pod` for a `#[repr(C)]` struct whose fields are all `Pod`.
#[proc_macro_derive(Pod)]
pub fn derive_pod(item: TokenStream) -> TokenStream {
    emit(syn::parse(item).and_then(pod::expand))
}

/// Implements `DxData` for an enum or a struct whose fields are all `DxData`, or arrays of it.
#[proc_macro_derive(DxData)]
pub fn derive_data(item: TokenStream) -> TokenStream {
    emit(syn::parse(item).and_then(data::expand))
}

/// Lets a struct of kernel parameters be one parameter.
///
/// For `struct Scene` it also declares `struct SceneArgs`, with the same field names, which the
/// host fills with the matching arguments. The fields must have names, and may be such structs
/// themselves. The struct may have one lifetime, and type parameters.
#[proc_macro_derive(DxParams)]
pub fn derive_params(item: TokenStream) -> TokenStream {
    emit(syn::parse(item).and_then(params::expand))
}

/// Prints a line from a kernel, with the syntax of `println!` except for `{:p}`.
///
/// The thread only stores the values, which must be `Print`. The host formats them to standard
/// output when it next waits for the queue. A thread's lines keep their order. A queue holds 1 MiB
/// between waits; further lines are dropped, and standard error says how many.
#[proc_macro]
pub fn dx_println(input: TokenStream) -> TokenStream {
    emit(print::expand(input.into(), print::End::LineBreak))
}

/// Marks a kernel, whose name then stands for a handle that dx-runtime launches.
///
/// | Parameter | Argument |
/// |---|---|
/// | A `DeviceCopy` value, or `bool` | The value |
/// | `&[T]`, `*const T` | `&buffer` |
/// | `&T` | `&buffer`, of one element |
/// | `*mut T` | `&mut buffer` |
/// | A slice of atomics, or a reference or pointer to one | `&mut buffer`, of plain numbers |
///
/// `launch_unsafe` launches a kernel that is `unsafe` or takes a pointer, and `launch` any other.
/// The options are those of `#[dx_global]`. A kernel with `asm!` in its body is `cuda_only`.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    emit(cuda_std::kernel(options.into(), item.into()))
}

/// Marks a function that kernels call. It runs on every backend, the CPU included.
///
/// As in a `#[kernel]`, its float methods have the same bits everywhere, and its shared statics
/// let blocks run in parallel on the CPU backend. If it holds `asm!`, it panics there.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn gpu_only(options: TokenStream, item: TokenStream) -> TokenStream {
    emit(cuda_std::gpu_only(options.into(), item.into()))
}

/// Puts a `static` in `shared`, `constant` or `global` memory.
///
/// Each block has its own copy of a shared static, which must be written before it is read. Its
/// initialiser is never applied, so it may only be zeros or `MaybeUninit::uninit()`. Only a
/// `#[kernel]` and the functions that it calls may use one.
///
/// Declare it inside a `#[kernel]` or `#[gpu_only]` function. Anywhere else works too, but the CPU
/// backend then runs all of the program's `#[kernel]`s one block at a time.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn address_space(space: TokenStream, item: TokenStream) -> TokenStream {
    emit(cuda_std::address_space(space.into(), item.into()))
}

/// Changes nothing: dx makes a module of each kernel, and links none with other PTX.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn externally_visible(_: TokenStream, item: TokenStream) -> TokenStream {
    item
}

/// Implements `DeviceCopy`, which is dx's `Pod`, for a `#[repr(C)]` struct of such fields.
#[doc(hidden)]
#[proc_macro_derive(DeviceCopy)]
pub fn derive_device_copy(item: TokenStream) -> TokenStream {
    emit(syn::parse(item).and_then(pod::expand).map(cuda_std::rerouted))
}

/// `cuda_std::print!` in the GPU build.
#[doc(hidden)]
#[proc_macro]
pub fn cuda_print(input: TokenStream) -> TokenStream {
    emit(print::expand(input.into(), print::End::Unbroken).map(cuda_std::rerouted))
}

/// `cuda_std::println!` in the GPU build.
#[doc(hidden)]
#[proc_macro]
pub fn cuda_println(input: TokenStream) -> TokenStream {
    emit(print::expand(input.into(), print::End::LineBreak).map(cuda_std::rerouted))
}

/// The expansion, or a `compile_error!` in its place.
fn emit(result: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    result.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// An error that spans the tokens `at`.
fn refuse<T>(at: impl quote::ToTokens, message: impl std::fmt::Display) -> syn::Result<T> {
    Err(syn::Error::new_spanned(at, message))
}
