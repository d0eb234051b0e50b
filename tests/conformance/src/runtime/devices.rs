//! What a device says of itself, and its settings.

use dx_runtime::cuda::{Attribute, CachePreference, ComputeMode, Flag, Limit, Schedule};
use dx_runtime::{QueueOptions, Version};

use crate::authoring::split::{step, stepped};
use crate::harness::*;
use crate::probes::block_size;

cases![description, default_block_size, cuda_attributes, cuda_settings, queue_options];
cases![alone: memory_summary];
children![change_cuda_settings];

fn description(queue: &Queue) -> Check {
    let (device, info) = (queue.device(), queue.device().info());
    let [cuda, opencl, cpu] =
        [Backend::Cuda, Backend::OpenCl, Backend::Cpu].map(|backend| backend == device.backend());
    assert!(info.compute_units >= 1 && info.warp_size == 32 && info.name == device.name());
    assert!(
        info.to_string()
            .starts_with(&format!("{}, {} compute units", info.name, info.compute_units))
    );
    assert_eq!((info.vendor.is_none(), info.driver_version.is_none()), (cpu, cpu));
    assert_eq!(info.opencl_version >= Some(Version { major: 1, minor: 2 }), opencl);
    assert_eq!(
        (info.memory_bytes >= Some(1 << 20), info.constant_bytes >= Some(64 << 10)),
        (!cpu, !cpu)
    );
    assert_eq!(info.max_buffer_bytes.is_some_and(|bytes| Some(bytes) <= info.memory_bytes), opencl);
    assert_eq!(info.max_cuda_only_shared_bytes >= Some(64 << 10), cuda);
    assert_eq!(
        (info.threads_per_unit >= Some(1024), info.max_queue_priority.is_some()),
        (cuda, cuda)
    );
    assert!(
        !cuda
            || info.native_warps && info.blocks_make_progress && info.compute_capability.is_some()
    );
    assert!(device.is_gpu() || !info.native_warps && info.compute_capability.is_none());
    assert!(opencl || info.f64 && info.atomics64 && info.rounds_exactly);
    assert_eq!(info.max_grid, Dim3::new((1 << 31) - 1, 65535, 65535));

    // The stated limits are the ones that a launch meets.
    let (threads, shared) = (info.max_block_threads, info.max_shared_bytes);
    let mut out = queue.zeros::<[usize; 3]>(1)?;
    queue.launch(Launch::new(1, threads).shared::<u8>(shared), block_size, (&mut out,))?;
    same(&queue.download(&out)?, [[threads, 1, 1]]);
    for past in [Launch::new(1, threads + 1), Launch::new(1, (1, 1, info.max_block.z + 1))] {
        assert!(queue.launch(past, block_size, (&mut out,)).is_err());
    }
    Ok(())
}

fn memory_summary(queue: &Queue) -> Check {
    let device = opened_again(queue)?;
    let _kept = device.queue()?.zeros::<u8>(3 << 19)?;
    drop(device.queue()?.zeros::<u32>(512)?);
    let memory = device.memory()?;
    assert_eq!((memory.buffer_bytes, memory.pooled_bytes), (3 << 19, 2048));
    assert_eq!(memory.total_bytes, device.info().memory_bytes);
    assert_eq!(memory.free_bytes.is_some(), device.backend() == Backend::Cuda);
    assert!(memory.free_bytes.is_none_or(|free| Some(free + (3 << 19)) <= memory.total_bytes));
    let summary = memory.to_string();
    assert!(summary.ends_with("1.5 MiB in buffers, 2.0 KiB pooled"), "{summary}");
    assert_eq!(summary.contains("iB free of "), memory.free_bytes.is_some(), "{summary}");
    Ok(())
}

fn default_block_size(queue: &Queue) -> Check {
    let queue = opened_again(queue)?.queue()?;
    let (device, mut out) = (queue.device(), queue.zeros::<[usize; 3]>(1)?);
    assert_eq!(device.block_size(), 256);
    for (threads, size, want) in [
        (None, (5, 1, 1), [256, 1, 1]),
        (Some(100), (5, 1, 1), [100, 1, 1]),
        (Some(1), (5, 1, 1), [1, 1, 1]),
        (Some(200), (5, 5, 5), [32, 3, 2]),
        (Some(7), (5, 5, 5), [7, 1, 1]),
        (Some(32), (5, 5, 5), [32, 1, 1]),
    ] {
        if let Some(threads) = threads {
            device.set_block_size(threads)?;
        }
        queue.launch(Launch::cover(size), block_size, (&mut out,))?;
        same(&queue.download(&out)?, [want]);
    }
    for wrong in [0, 1025] {
        rejected(device.set_block_size(wrong), ErrorKind::InvalidArgument, "1 to 1024");
    }
    assert_eq!(device.block_size(), 32);
    Ok(())
}

fn cuda_attributes(queue: &Queue) -> Check {
    // From cuda.h.
    assert_eq!(Attribute::from_code(16), Some(Attribute::MultiprocessorCount));
    assert_eq!((Attribute::ALL.len(), Attribute::StreamPrioritiesSupported.code()), (77, 78));
    assert_eq!((Schedule::BlockingSync.code(), ComputeMode::ProcessExclusive.code()), (4, 3));
    let (device, info) = (queue.device(), queue.device().info());
    assert_eq!(device.cuda().is_some(), device.backend() == Backend::Cuda);
    let Some(cuda) = device.cuda() else { return Ok(()) };

    for &attribute in Attribute::ALL {
        assert!(cuda.attribute(attribute)? >= 0, "{attribute:?}");
    }
    // The shared memory of a multiprocessor, which has no name in CUDA4J.
    assert!(cuda.attribute_by_code(81)? >= 64 << 10);
    rejected(cuda.attribute_by_code(12345), ErrorKind::Driver, "CUDA_ERROR_INVALID_VALUE");
    let Some(Version { major, minor }) = info.compute_capability else { panic!("{info:?}") };
    for (attribute, want) in [
        (Attribute::ComputeCapability, (10 * major + minor) as i32),
        (Attribute::MultiprocessorCount, info.compute_units as i32),
        (Attribute::WarpSize, 32),
        (Attribute::MaxThreadsPerBlock, 1024),
        (Attribute::MaxBlockDimZ, 64),
        (Attribute::MaxGridDimY, 65535),
        (Attribute::MaxSharedMemoryPerBlock, 48 << 10),
        (Attribute::TotalConstantMemory, 64 << 10),
        (Attribute::ComputeMode, cuda.compute_mode()?.code()),
    ] {
        assert_eq!(cuda.attribute(attribute)?, want, "{attribute:?}");
    }
    Ok(())
}

fn cuda_settings(queue: &Queue) -> Check {
    match queue.device().cuda() {
        Some(_) => Child::named("change_cuda_settings").output_on(queue.device()).map(drop),
        None => Err(Stop::Skipped("only CUDA has them")),
    }
}

fn change_cuda_settings() -> Check {
    let queue = Device::best()?.queue()?;
    let (cuda, mut values) = (queue.device().cuda().unwrap(), queue.upload(&[5])?);
    assert_eq!(cuda.schedule()?, Schedule::Auto);
    for (&schedule, on) in Schedule::ALL.iter().zip([true, false, false, true]) {
        cuda.set_schedule(schedule)?;
        cuda.set_flag(Flag::LmemResizeToMax, on)?;
        assert_eq!((cuda.schedule()?, cuda.flag(Flag::LmemResizeToMax)?), (schedule, on));
    }
    cuda.set_flag(Flag::MapHost, true)?;
    rejected(cuda.set_flag(Flag::MapHost, false), ErrorKind::Unsupported, "MapHost");
    for &preference in CachePreference::ALL {
        cuda.set_cache_preference(preference)?;
        assert_eq!(cuda.cache_preference()?, preference);
    }
    for limit in [Limit::StackSize, Limit::PrintfFifoSize, Limit::MallocHeapSize] {
        let twice = 2 * cuda.limit(limit)?;
        cuda.set_limit(limit, twice)?;
        assert!(twice != 0 && cuda.limit(limit)? >= twice, "{limit:?}");
    }
    let error = cuda.set_limit(Limit::StackSize, 1 << 40).unwrap_err();
    assert!(error.operation() == Some(Operation::Configure) && error.driver().is_some(), "{error}");
    queue.launch(Launch::cover(1), step, (&mut values,))?;
    same(&queue.download(&values)?, stepped(&[5]));
    Ok(())
}

fn queue_options(queue: &Queue) -> Check {
    let (device, mut want) = (queue.device(), inputs::random(1000));
    let (most, mut values) = (device.info().max_queue_priority, queue.upload(&want)?);
    let on_cuda = |value| (device.backend() == Backend::Cuda).then_some(value);
    assert_eq!((queue.priority(), queue.is_non_blocking()), (most.and(Some(0)), on_cuda(true)));
    for (priority, non_blocking) in [(1, true), (u32::MAX, false)] {
        let other =
            device.queue_with(QueueOptions::new().priority(priority).non_blocking(non_blocking))?;
        assert_eq!(other.priority(), most.map(|most| most.min(priority)));
        assert_eq!(other.is_non_blocking(), on_cuda(non_blocking));
        other.launch(Launch::cover(1000), step, (&mut values,))?;
        want = stepped(&want);
    }
    same(&queue.download(&values)?, want);
    Ok(())
}
