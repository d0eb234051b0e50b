//! Kernels that nvcc compiled, from `nvcc/kernels.cu`.

use std::array::from_fn;

use dx_runtime::{Call, Function, Module};
use dx_std::Pod;

use crate::harness::*;

cases![
    kernels_are_listed,
    saxpy,
    arguments_of_each_width,
    shared_arrays,
    warps_and_barriers,
    atomics,
    tables_in_each_space,
    integer_intrinsics,
    libdevice,
    templates,
    trap_is_reported,
    printf_is_refused,
];

const BLOCK: usize = 64;
const LEN: usize = 8 * BLOCK;

fn module(queue: &Queue) -> Check<Module> {
    if queue.device().backend() == Backend::Cpu {
        return Err(Stop::Skipped("the CPU backend runs no PTX"));
    }
    // SAFETY: nvcc made the file.
    match unsafe { Module::from_foreign_bytes(queue.device(), include_str!("nvcc/kernels.ptx")) } {
        Err(error) if error.to_string().contains("too old for this PTX") => {
            Err(Stop::Skipped("the file needs a driver for CUDA 13"))
        }
        loaded => Ok(loaded?),
    }
}

fn kernel(queue: &Queue, name: &str) -> Check<Function> {
    Ok(module(queue)?.function(name)?)
}

fn blocks(threads: usize) -> Launch {
    Launch::new(threads / BLOCK, BLOCK)
}

fn run(queue: &Queue, launch: Launch, call: &mut Call<'_>) -> dx_runtime::Result<()> {
    // SAFETY: each case gives buffers of the sizes that its kernel's comment asks for.
    unsafe { queue.call_unsafe(launch, call) }
}

/// What a kernel writes for each element of `from`, with a thread for each.
fn map<T: Pod, U: Pod>(queue: &Queue, name: &str, from: &[T]) -> Check<Vec<U>> {
    let (input, mut output) = (queue.upload(from)?, queue.zeros::<U>(from.len())?);
    let launch = blocks(from.len()).shared::<[f32; 4]>(BLOCK);
    run(queue, launch, kernel(queue, name)?.new_call().set(0, &input)?.set(1, &mut output)?)?;
    Ok(queue.download(&output)?)
}

fn kernels_are_listed(queue: &Queue) -> Check {
    let module = module(queue)?;
    assert_eq!(module.functions().len(), 11);
    let saxpy = module.function("saxpy")?;
    let types: Vec<_> = saxpy.parameters().iter().map(|parameter| &*parameter.ty).collect();
    assert_eq!(types, ["f32", "u64", "u64", "u32"]);
    Ok(())
}

fn saxpy(queue: &Queue) -> Check {
    let start: Vec<_> = (0..LEN).map(|i| i as f32).collect();
    let (x, mut y) = (queue.upload(&start)?, queue.upload(&start)?);
    let mut call = kernel(queue, "saxpy")?.new_call();
    run(queue, blocks(LEN), call.set(0, 2.0f32)?.set(1, &x)?.set(2, &mut y)?.set(3, 500i32)?)?;
    drop(call);
    same(&queue.download(&y)?, start.iter().map(|&x| if x < 500.0 { 3.0 * x } else { x }));
    Ok(())
}

fn arguments_of_each_width(queue: &Queue) -> Check {
    let mixed = [0xfd, 0.5f64.to_bits(), 0x0004_fff9_0002_0001];
    let (mut out, mut call) = (queue.zeros::<f64>(10)?, kernel(queue, "echo")?.new_call());
    call.set(0, -2i8)?.set(1, 60_000u16)?.set(2, mixed)?.set(3, true)?;
    call.set(4, [1.0f32, 2.0, 3.0, 4.0])?.set(5, -1i64 << 40)?.set(6, 2i32)?.set(7, &mut out)?;
    run(queue, Launch::new(1, 1), &mut call)?;
    drop(call);
    let large = -(2f64.powi(40));
    same(&queue.download(&out)?, [-2.0, 60_000.0, -3.0, 0.5, -7.0, 1.0, 3.0, 12.0, large, 2.0]);
    Ok(())
}

fn shared_arrays(queue: &Queue) -> Check {
    let from: Vec<[f32; 4]> = (0..LEN).map(|i| from_fn(|axis| (4 * i + axis) as f32)).collect();
    let want = from.chunks(BLOCK).flat_map(|block| {
        block.iter().rev().map(|&[x, y, z, w]| [x + block[0][0], y, z, w + block[0][3]])
    });
    same(&map(queue, "reverse", &from)?, want);
    Ok(())
}

fn warps_and_barriers(queue: &Queue) -> Check {
    let from = inputs::random(LEN);
    let want = (0..LEN).map(|i| {
        let (x, lane) = (from[i], i % 32);
        let (warp, block) = (&from[i - lane..][..32], &from[i - i % BLOCK..][..BLOCK]);
        let lanes =
            |test: &dyn Fn(u32) -> bool| (0..32).map(|n| u32::from(test(warp[n])) << n).sum();
        let divides = |all: &[u32], n| all.iter().any(|x| x % n == 0);
        [
            warp.iter().copied().fold(0, u32::wrapping_add),
            if lane % 8 < 3 { x } else { warp[lane - 3] },
            *warp.get(lane + 5).unwrap_or(&x),
            warp[lane / 16 * 16 + x as usize % 16],
            lanes(&|other| other % 2 == 1),
            if divides(warp, 37) { 1 } else { 2 },
            block.iter().map(|x| x % 2).sum(),
            u32::from(!divides(block, 67)),
            u32::from(divides(block, 67)),
            lanes(&|other| other % 4 == x % 4),
        ]
    });
    same(&map(queue, "together", &from)?, want);
    Ok(())
}

fn atomics(queue: &Queue) -> Check {
    let from = inputs::random(LEN);
    let fold = |join: fn(u32, u32) -> u32| from.iter().copied().fold(0, join);
    let (up, half) = (LEN as u32 % 101, (LEN as f32 / 2.0).to_bits());
    let want = [fold(u32::wrapping_add), fold(u32::max), fold(|a, b| a ^ b), up, 101 - up, half];
    same(&map(queue, "tally", &from)?[..6], want);
    Ok(())
}

fn tables_in_each_space(queue: &Queue) -> Check {
    let from = inputs::random(LEN);
    let want = from.iter().map(|&x| {
        let tables = [[1, 10, 100, 1000], [2, 3, 5, 7], from_fn(|i| x.wrapping_add(i as u32))];
        tables[x as usize % 3][x as usize / 3 % 4]
    });
    same(&map(queue, "tables", &from)?, want);
    Ok(())
}

fn integer_intrinsics(queue: &Queue) -> Check {
    let from = [&[0, u32::MAX, 1 << 31, 1][..], &inputs::random(LEN - 4)].concat();
    let want = (0..LEN).map(|i| {
        let (x, y) = (from[i], from[i ^ 1]);
        let low_24 = |word: u32| (word << 8).cast_signed() >> 8;
        let [a, b] = [x, y].map(u32::to_le_bytes);
        [
            if x == 0 { 0 } else { x.trailing_zeros() + 1 },
            x.leading_zeros() + y.count_ones(),
            x.reverse_bits(),
            low_24(x).wrapping_mul(low_24(y)).cast_unsigned(),
            x.carrying_mul(y, 0).1,
            x.abs_diff(y).wrapping_add(7),
            (0..4).map(|i| u32::from(a[i]) * u32::from(b[i])).sum::<u32>() + 7,
            u32::from_le_bytes([a[0], b[0], a[1], b[1]]),
        ]
    });
    same(&map(queue, "bits", &from)?, want);
    Ok(())
}

fn libdevice(queue: &Queue) -> Check {
    let mut from: Vec<_> = inputs::singles().iter().flat_map(|&[x, y, _]| [x, y]).collect();
    from.truncate(from.len() / BLOCK * BLOCK);
    for (i, got) in map::<f32, [f32; 12]>(queue, "maths", &from)?.into_iter().enumerate() {
        let (x, y) = (from[i], from[i ^ 1]);
        let [wide_x, wide_y] = [x, y].map(f64::from);
        let (product, nearest) = (wide_x * wide_y, x * y);
        let numbers = [x, y].into_iter().filter(|value| !value.is_nan());
        let exact = [
            numbers.min_by(f32::total_cmp).unwrap_or(x),
            if x > 0.0 { x.min(1.0) } else { 0.0 },
            x.abs().sqrt(),
            x.round(),
            if f64::from(nearest) > product { nearest.next_down() } else { nearest },
            if f64::from(nearest) < product { nearest.next_up() } else { nearest },
        ];
        let size = wide_x.abs();
        let power = if size == 1.0 || y == 0.0 { 1.0 } else { size.powf(wide_y) };
        let ratio = wide_x.exp() / (2.0 + f64::from(y * y)).sqrt();
        let near = [wide_x.sin(), wide_x.exp(), size.ln(), power, 1.0 / size.sqrt(), ratio];
        let want =
            exact.map(|value| (value, 0)).into_iter().chain(near.map(|value| (value as f32, 4)));
        for (column, (got, (want, ulps))) in got.into_iter().zip(want).enumerate() {
            let agree =
                got.is_nan() && want.is_nan() || got.to_bits().abs_diff(want.to_bits()) <= ulps;
            assert!(agree, "value {column} of {x:e} and {y:e} is {got:e}, not {want:e}");
        }
    }
    Ok(())
}

fn templates(queue: &Queue) -> Check {
    let start: Vec<_> = inputs::random(LEN).iter().map(|&word| word as i16).collect();
    let mut values = queue.upload(&start)?;
    run(queue, blocks(LEN), kernel(queue, "_Z5scaleIsLi3EEvPT_")?.new_call().set(0, &mut values)?)?;
    same(&queue.download(&values)?, start.iter().map(|value| value.wrapping_mul(3)));
    Ok(())
}

fn trap_is_reported(queue: &Queue) -> Check {
    if queue.device().backend() == Backend::Cuda {
        return Err(Stop::Skipped("a trap would spoil the context for every other case"));
    }
    let (trap_at, mut marks) = (kernel(queue, "trap_at")?, queue.zeros::<u32>(LEN)?);
    run(queue, blocks(LEN), trap_at.new_call().set(0, 70i32)?.set(1, &mut marks)?)?;
    let panic = panic_of(queue);
    assert_eq!((&*panic.kernel, panic.block.x, panic.thread.x), ("trap_at", 1, 6));
    assert_eq!(panic.location, None);
    same(&queue.download(&marks)?, (0..LEN).map(|i| u32::from(i != 70)));
    Ok(())
}

fn printf_is_refused(queue: &Queue) -> Check {
    if queue.device().backend() == Backend::Cuda {
        return Err(Stop::Skipped("CUDA runs it"));
    }
    let launched = run(queue, Launch::new(1, 1), kernel(queue, "greet")?.new_call().set(0, 1i32)?);
    Err(Stop::Refused(rejected(launched, ErrorKind::Unsupported, "`vprintf`")))
}
