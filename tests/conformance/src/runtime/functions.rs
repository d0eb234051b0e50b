//! Asking about kernels, and tuning them.

use dx_runtime::cuda::CachePreference;
use dx_runtime::{ParameterKind, Version};

use crate::authoring::demo::{reverse_tiles, saxpy};
use crate::harness::*;
use crate::probes::{crowded, large_shared, mixed, poke};

cases![
    names_and_parameters,
    resources,
    occupancy,
    cover_keeps_an_observable_block,
    register_cap,
    cache_preference,
    shared_memory_past_48_kib,
];

fn names_and_parameters(queue: &Queue) -> Check {
    let device = queue.device();
    let function = device.function(saxpy)?;
    let want = "dx_conformance::authoring::demo::saxpy(a: f32, x: &[f32], y: Split<f32>)";
    assert_eq!((function.to_string(), function.device()), (want.into(), device));
    let x = &function.parameters()[1];
    assert_eq!((&*x.name, x.kind, &*x.ty, x.bytes), ("x", ParameterKind::Slice, "f32", 4));
    assert!(!function.is_unsafe() && !function.is_cuda_only() && function.block().is_none());

    let tiles = device.function(Kernel::of(reverse_tiles::<u32>))?;
    assert!(
        tiles.to_string().ends_with("reverse_tiles<u32>(x: &[u32], out: &[DxCell<u32>])"),
        "{tiles}"
    );
    assert_eq!(tiles.block(), Some(Dim3::new(256, 1, 1)));
    let raw = device.function(poke)?;
    assert!(
        raw.is_unsafe() && raw.to_string().ends_with("(to: *mut u8, offset: usize, is_on: bool)"),
        "{raw}"
    );
    assert!(device.function(large_shared)?.is_cuda_only());
    assert!(device.function(reverse_tiles::<u8>)?.name().ends_with("reverse_tiles<u8>"));
    Ok(())
}

/// The compute capability of the `.target` that dx must compile for on a CUDA device: the newest
/// that dx knows, the GPU runs and the driver accepts.
fn best_target(device: &Device) -> Check<Version> {
    /// Compute capabilities, by the first version of CUDA from which dx uses them.
    const TARGETS: [((u32, u32), &[u32]); 5] = [
        ((11, 8), &[70, 72, 75, 80, 86, 87, 89, 90]),
        ((12, 7), &[100]),
        ((12, 8), &[120]),
        ((12, 9), &[103, 121]),
        ((13, 0), &[88, 110]),
    ];
    let info = device.info();
    let gpu = info.compute_capability.expect("a CUDA device has a compute capability");
    let driver = info.driver_version.as_deref().and_then(|version| version.split_once('.'));
    let (major, minor) = driver.expect("a CUDA driver's version has two parts");
    let driver: (u32, u32) = (major.parse()?, minor.parse()?);
    let best = TARGETS
        .into_iter()
        .filter(|&(first_cuda, _)| first_cuda <= driver)
        .flat_map(|(_, targets)| targets)
        .map(|target| Version { major: target / 10, minor: target % 10 })
        .filter(|&target| target <= gpu)
        .max();
    Ok(best.expect("dx opens no GPU or driver that is older than these"))
}

fn resources(queue: &Queue) -> Check {
    let (device, backend) = (queue.device(), queue.device().backend());
    let tiles = device.function(reverse_tiles::<f32>)?.resources()?;
    assert_eq!(tiles.max_block_threads, 256);
    assert_eq!(tiles.shared_bytes, (backend != Backend::Cpu).then_some(1024));
    assert_eq!(tiles.private_bytes.is_some(), backend != Backend::Cpu);
    if backend == Backend::Cuda {
        assert!(
            matches!(tiles.registers, Some(4..=64)) && tiles.constant_bytes.is_some(),
            "{tiles:?}"
        );
        assert_eq!(tiles.ptx_version, Some(best_target(device)?), "{tiles:?}");
        assert_eq!(tiles.binary_version, device.info().compute_capability);
    } else {
        assert_eq!((tiles.registers, tiles.constant_bytes), (None, None));
        assert_eq!((tiles.ptx_version, tiles.binary_version), (None, None));
    }
    Ok(())
}

fn occupancy(queue: &Queue) -> Check {
    let function = queue.device().function(reverse_tiles::<f32>)?;
    let blocks = function.occupancy(Launch::cover(1000))?;
    let crowded = function.occupancy(Launch::new(1, 256).shared::<u8>(47 << 10))?;
    let threads_per_unit = queue.device().info().threads_per_unit;
    if queue.device().backend() == Backend::Cuda {
        assert_eq!(blocks, Some(threads_per_unit.expect("CUDA tells") / 256));
        // No multiprocessor has 256 KiB.
        assert!(matches!(crowded, Some(1..=5)), "{crowded:?}");
    } else {
        assert_eq!((blocks, crowded, threads_per_unit), (None, None, None));
    }
    rejected(function.occupancy(Launch::new(1, 64)), ErrorKind::InvalidLaunch, "256");
    rejected(function.occupancy(Launch::cover(0)), ErrorKind::InvalidLaunch, "no threads");
    Ok(())
}

/// Checks the output of `crowded`, and returns the block size that its threads saw.
fn check_crowded(queue: &Queue, out: &Buffer<[u32; 2]>) -> Check<u32> {
    let out = queue.download(out)?;
    same(&out, (0..out.len() as u32).map(|i| [mixed(i, 3), out[0][1]]));
    Ok(out[0][1])
}

/// Smaller blocks would have a better occupancy on CUDA, but the kernel can observe its block.
fn cover_keeps_an_observable_block(queue: &Queue) -> Check {
    let (function, mut out) = (queue.device().function(crowded)?, queue.zeros(1000)?);
    if queue.device().backend() == Backend::Cuda {
        let resident = |threads| {
            function.occupancy(Launch::new(1, threads)).map(|blocks| blocks.unwrap() * threads)
        };
        assert!(resident(128)?.max(resident(64)?) > resident(256)?, "{:?}", function.resources()?);
    }
    queue.launch(Launch::cover(1000), crowded, (3, &mut out))?;
    assert_eq!(check_crowded(queue, &out)?, 256);
    Ok(())
}

fn register_cap(queue: &Queue) -> Check {
    let free = queue.device().function(crowded)?;
    rejected(free.with_register_cap(8), ErrorKind::InvalidArgument, "24 to 255");
    let (capped, mut out) = (free.with_register_cap(40)?, queue.zeros(100)?);
    queue.call(Launch::new(1, 100), capped.new_call().set(0, 3u32)?.set(1, &mut out)?)?;
    if queue.device().backend() == Backend::Cuda {
        let (free, capped) = (free.resources()?, capped.resources()?);
        assert!(free.registers > Some(128) && capped.registers <= Some(40), "{free:?} {capped:?}");
        assert!(capped.private_bytes > free.private_bytes && free.max_block_threads == 1024);
    }
    drop(capped);
    // A cap is a hint, so one that leaves no room for a full block gives way.
    let (loose, mut full) = (free.with_register_cap(255)?, queue.zeros(1024)?);
    queue.call(Launch::new(1, 1024), loose.new_call().set(0, 3u32)?.set(1, &mut full)?)?;
    check_crowded(queue, &full)?;
    check_crowded(queue, &out).map(drop)
}

fn cache_preference(queue: &Queue) -> Check {
    let (function, x) = (queue.device().function(reverse_tiles::<u32>)?, inputs::random(256));
    for &preference in CachePreference::ALL.iter().rev() {
        function.set_cache_preference(preference)?;
        let mut out = queue.zeros::<u32>(256)?;
        queue.launch(Launch::new(1, 256), reverse_tiles::<u32>, (&queue.upload(&x)?, &mut out))?;
        same(&queue.download(&out)?, x.iter().rev().copied());
    }
    Ok(())
}

fn shared_memory_past_48_kib(queue: &Queue) -> Check {
    let (mut out, block) = (queue.zeros::<u32>(256)?, Launch::new(1, 256));
    let Some(bytes) = queue.device().info().max_cuda_only_shared_bytes else {
        let launched = queue.launch(block.shared::<u8>(64 << 10), large_shared, (&mut out,));
        return Err(Stop::Refused(rejected(launched, ErrorKind::Unsupported, "cuda_only")));
    };
    let past = queue.launch(block.shared::<u8>(bytes + 1), large_shared, (&mut out,));
    rejected(past, ErrorKind::InvalidLaunch, &format!("{} KiB", bytes >> 10));
    queue.launch(block.shared::<u8>(bytes), large_shared, (&mut out,))?;
    same(&queue.download(&out)?, (0..256).map(|t| (255 - t..bytes as u32 / 4).step_by(256).sum()));
    Ok(())
}
