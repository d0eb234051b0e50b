//! dx-cuda-std beside Rust-CUDA's cuda_std 0.2.2, which builds for the host.

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

/// The original's functions cannot be linked on the host, so they are only compiled.
macro_rules! both_have {
    ($($signature:ty: $($($path:ident)::+ $(<$generic:ty>)?),+;)*) => {$($(
        const _: [$signature; 2] =
            [original::$($path)::+ $(::<$generic>)?, cuda_std::$($path)::+ $(::<$generic>)?];
    )+)*};
}

both_have! {
    fn() -> u32: thread::thread_idx_x, thread::thread_idx_y, thread::thread_idx_z,
        thread::block_idx_x, thread::block_idx_y, thread::block_idx_z,
        thread::block_dim_x, thread::block_dim_y, thread::block_dim_z,
        thread::grid_dim_x, thread::grid_dim_y, thread::grid_dim_z,
        thread::index, thread::index_1d, thread::warp_size, warp::lane_id, mem::dynamic_smem_size;
    fn() -> bool: thread::first;
    fn() -> (): thread::sync_threads, thread::grid_fence, thread::device_fence,
        thread::system_fence;
    fn(u32) -> u32: thread::sync_threads_count, thread::sync_threads_and, thread::sync_threads_or;
    fn(u32) -> (): thread::nanosleep;
    unsafe fn(u32) -> (): warp::sync_warp;
    fn() -> *mut f32: shared::dynamic_shared_mem<f32>;

    fn(Ordering) -> (): atomic::mid::block_thread_fence, atomic::mid::device_thread_fence;
    unsafe fn() -> (): atomic::intrinsics::membar_device, atomic::intrinsics::fence_sc_system;
    unsafe fn(*mut f32, Ordering, f32) -> f32: atomic::mid::atomic_fetch_add_f32_device;
    unsafe fn(*mut u32, Ordering) -> u32: atomic::mid::atomic_load_32_block;
    unsafe fn(*mut u64, Ordering, u64) -> (): atomic::mid::atomic_store_64_system;
    unsafe fn(*const u64) -> u64: atomic::intrinsics::atomic_load_acquire_64_device;
    unsafe fn(*mut f64, f64) -> f64: atomic::intrinsics::atomic_fetch_add_relaxed_f64_device;
    unsafe fn(*mut i32, i32) -> i32: atomic::intrinsics::atomic_fetch_max_acqrel_i32_block;
    unsafe fn(*mut u32, u32, u32) -> u32: atomic::intrinsics::atomic_fetch_cas_relaxed_u32_device;
}

#[cfg(feature = "vek")]
both_have! {
    fn() -> cuda_std::vek::Vec3<u32>: thread::thread_idx, thread::block_idx, thread::block_dim,
        thread::grid_dim, thread::index_3d;
    fn() -> cuda_std::vek::Vec2<u32>: thread::index_2d;
}

macro_rules! methods {
    ($trait:ident: $($signature:ty: $($name:ident)+;)*) => {$($(
        const _: [$signature; 2] = [original::$trait::$name, cuda_std::$trait::$name];
    )+)*};
    ($($F:ident)*) => {$(
        methods! { GpuFloat:
            fn($F) -> $F: floor ceil round trunc fract abs signum sqrt exp exp2 exp_m1 ln ln_1p log2
                log10 cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh;
            fn($F, $F) -> $F: copysign div_euclid rem_euclid powf log hypot atan2;
            fn($F, $F, $F) -> $F: mul_add;
            fn($F, i32) -> $F: powi;
            fn($F) -> ($F, $F): sin_cos;
        }
        methods! { FloatExt:
            fn($F) -> $F: sinpi cospi log1p rcbrt saturate error_function
                complementary_error_function
                inv_complementary_error_function scaled_complementary_error_function norm_cdf
                inv_norm_cdf gamma log_gamma j0 j1 y0 y1;
            fn($F, i32) -> $F: jn yn ldexp scale_by_n;
            fn($F) -> ($F, $F): sincospi;
            fn($F) -> ($F, i32): frexp;
            fn($F) -> i32: unbiased_exp;
        }
    )*};
}

methods!(f32 f64);

/// The size and alignment of an atomic, and the bits that each of its methods gives.
macro_rules! history {
    ($atomic:ty) => {{
        let atomic = <$atomic>::new(1.5);
        // SAFETY: no other thread has it.
        #[allow(unused_unsafe)]
        let seen = unsafe {
            let start = [atomic.fetch_add(0.1, Relaxed), atomic.fetch_sub(7.25, SeqCst)];
            let bitwise = [atomic.fetch_xor(-0.0, AcqRel), atomic.fetch_or(0.3, Release)];
            let end = [atomic.fetch_and(1e9, Acquire), atomic.load(Acquire)];
            atomic.store(-0.0, Release);
            [start, bitwise, end, [atomic.fetch_sub(0.0, Relaxed), atomic.into_inner()]]
        };
        (size_of::<$atomic>(), align_of::<$atomic>(), seen.map(|pair| pair.map(|x| x.to_bits())))
    }};
}

#[test]
fn atomic_floats_act_alike() {
    macro_rules! compare {
        ($($name:ident)*) => {$(
            assert_eq!(history!(cuda_std::atomic::$name), history!(original::atomic::$name));
        )*};
    }
    compare!(AtomicF32 AtomicF64 BlockAtomicF32 BlockAtomicF64 SystemAtomicF32 SystemAtomicF64);
}
