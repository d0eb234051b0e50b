//! Files that `build-ptx` made. The one here is of the first format, which must always load.

use std::fs::{self, File};
use std::println;

use dx_runtime::Module;
use dx_std::Pod;

use crate::harness::*;

cases![
    lists_its_kernels,
    kernels_run,
    structs_match_by_layout,
    panics_and_prints,
    cuda_only_kernels,
    dropped_while_it_runs,
    files_as_people_save_them,
    bad_files,
];
children![greet_from_a_module];

const STORED: &str = include_str!("stored/format-1.ptx");

fn module(queue: &Queue) -> Check<Module> {
    load_stored(queue, STORED.as_bytes())
}

/// Loads a stored file. The CPU backend must refuse it, which ends the case.
pub fn load_stored(queue: &Queue, file: &[u8]) -> Check<Module> {
    match Module::from_bytes(queue.device(), file) {
        loaded if queue.device().backend() != Backend::Cpu => Ok(loaded?),
        loaded => Err(Stop::Refused(rejected(loaded, ErrorKind::Unsupported, "runs no PTX"))),
    }
}

fn saxpy_works(queue: &Queue, module: &Module) -> Check {
    let (x, mut y) = (queue.upload(&[1.0f32, 2.0, 3.0])?, queue.upload(&[0.5f32; 3])?);
    let saxpy = module.function("saxpy")?;
    queue.call(Launch::cover(3), saxpy.new_call().set(0, 2.0f32)?.set(1, &x)?.set(2, &mut y)?)?;
    same(&queue.download(&y)?, [2.5, 4.5, 6.5]);
    Ok(())
}

fn lists_its_kernels(queue: &Queue) -> Check {
    let module = module(queue)?;
    let listed: Vec<_> = module.functions().iter().map(ToString::to_string).collect();
    assert_eq!(listed.len(), 9);
    for signature in [
        "stored::affine(line.slope: i32, line.intercept: i64, line.x: &[i32], out: Split<i64>)",
        "stored::reverse_tiles<f32>(x: &[f32], out: &[DxCell<f32>])",
        "stored::saxpy(a: f32, x: &[f32], y: Split<f32>)",
    ] {
        assert!(listed.iter().any(|listed| listed == signature), "{listed:?}");
    }
    assert_eq!(module.function("stored::saxpy")?.name(), "stored::saxpy");
    assert_eq!(module.function("reverse_tiles< u32 >")?.resources()?.shared_bytes, Some(1024));
    rejected(
        module.function("reverse_tiles"),
        ErrorKind::InvalidArgument,
        "`stored::reverse_tiles<u32>`",
    );
    rejected(module.function("axpy"), ErrorKind::InvalidArgument, "it has `stored::saxpy`");
    rejected(module.function("daxpy"), ErrorKind::InvalidArgument, "`stored::greet`");
    Ok(())
}

fn kernels_run(queue: &Queue) -> Check {
    let (module, x) = (module(queue)?, inputs::random(512));
    saxpy_works(queue, &module)?;

    let (input, mut out) = (queue.upload(&x)?, queue.zeros::<u32>(512)?);
    let tiles = module.function("reverse_tiles<u32>")?;
    queue.call(Launch::cover(512), tiles.new_call().set(0, &input)?.set(1, &mut out)?)?;
    same(&queue.download(&out)?, x.chunks(256).flat_map(|tile| tile.iter().rev().copied()));

    let mut call = module.function("double_raw")?.new_call();
    call.set(0, &input)?.set(1, &mut out)?.set(2, 512usize)?;
    rejected(queue.call(Launch::cover(512), &mut call), ErrorKind::InvalidArgument, "call_unsafe");
    // SAFETY: both buffers have that length.
    unsafe { queue.call_unsafe(Launch::cover(512), &mut call) }?;
    drop(call);
    same(&queue.download(&out)?, x.iter().map(|x| x.wrapping_mul(2)));

    let (points, mut line) = (queue.upload(&[-1, 0, i32::MAX])?, queue.zeros::<i64>(3)?);
    let mut call = module.function("affine")?.new_call();
    let mut recording = queue.recording();
    recording.call(
        Launch::cover(3),
        call.set(0, -3)?.set(1, 1i64 << 40)?.set(2, &points)?.set(3, &mut line)?,
    )?;
    drop((call, module));
    recording.finish()?.run()?;
    same(&queue.download(&line)?, [-1, 0, i64::from(i32::MAX)].map(|x| (1 << 40) - 3 * x));
    Ok(())
}

fn structs_match_by_layout(queue: &Queue) -> Check {
    #[derive(Clone, Copy, Pod)]
    #[repr(C)]
    struct Pen<T>([u8; 3], T);

    let (mut image, mut count) = (queue.zeros::<u32>(8)?, queue.zeros::<u32>(1)?);
    let mut call = module(queue)?.function("paint")?.new_call();
    rejected(call.set(0, Pen([1, 2, 3], 10.0f32)), ErrorKind::InvalidArgument, "brush");
    rejected(call.set(0, [0u32; 2]), ErrorKind::InvalidArgument, "brush");
    call.set(0, Pen([1, 2, 3], 10u32))?
        .set(1, true)?
        .set(2, image.rows_mut(4))?
        .set(3, &mut count)?;
    queue.call(Launch::cover((4, 2)), &mut call)?;
    drop(call);
    same(&queue.download(&image)?, [1, 2, 3, 1, 11, 12, 13, 11].map(|value: u32| !value));
    same(&queue.download(&count)?, [8]);
    Ok(())
}

fn panics_and_prints(queue: &Queue) -> Check {
    let (x, mut y) = (queue.zeros::<f32>(2)?, queue.zeros::<f32>(3)?);
    let saxpy = module(queue)?.function("saxpy")?;
    queue.call(Launch::cover(3), saxpy.new_call().set(0, 2.0f32)?.set(1, &x)?.set(2, &mut y)?)?;
    drop(saxpy);
    let panic = panic_of(queue);
    assert_eq!((&*panic.kernel, panic.thread.x), ("stored::saxpy", 2));
    let line =
        include_str!("stored/format-1.rs").lines().position(|line| line.contains("a * x[i]"));
    assert_eq!(panic.location.map(|location| location.line as usize - 1), line);

    let printed = Child::named("greet_from_a_module").output_on(queue.device())?.out;
    assert_eq!(printed, "thread 7 has 1.50\nrecorded\nthread 0 has 2.25\nthread 0 has 2.25");
    Ok(())
}

fn greet_from_a_module() -> Check {
    let queue = Device::best()?.queue()?;
    let (mut call, mut recording) =
        (module(&queue)?.function("greet")?.new_call(), queue.recording());
    queue.call(Launch::new(1, 1).offset(7, 0, 0), call.set(0, 1.5f32)?)?;
    recording.call(Launch::new(1, 1), call.set(0, 2.25f32)?)?;
    let mut replay = recording.finish()?;
    queue.wait()?;
    println!("recorded");
    Ok((0..2).try_for_each(|_| replay.run().and_then(|()| queue.wait()))?)
}

fn cuda_only_kernels(queue: &Queue) -> Check {
    let (module, mut out) = (module(queue)?, queue.zeros::<u32>(64)?);
    let launched =
        queue.call(Launch::cover(64), module.function("lane_ids")?.new_call().set(0, &mut out)?);
    if queue.device().backend() != Backend::Cuda {
        return Err(Stop::Refused(rejected(launched, ErrorKind::Unsupported, "cuda_only")));
    }
    same(&launched.and_then(|()| queue.download(&out))?, (0..64).map(|t| t % 32));
    let large = module.function("large_tile")?;
    assert_eq!(large.resources()?.shared_bytes, Some(64 << 10));
    queue.call(Launch::cover(64).shared::<u32>(64), large.new_call().set(0, &mut out)?)?;
    same(&queue.download(&out)?, (0..64).map(|t| 1001 * (63 - t)));
    Ok(())
}

fn dropped_while_it_runs(queue: &Queue) -> Check {
    const LEN: usize = 1 << 18;
    let (queues, x) = ([queue.clone(), queue.device().queue()?], queue.upload(&vec![1.0f32; LEN])?);
    let mut sums = [queue.zeros::<f32>(LEN)?, queue.zeros::<f32>(LEN)?];
    for _ in 0..3 {
        for (queue, y) in queues.iter().zip(&mut sums) {
            let mut call = module(queue)?.function("saxpy")?.new_call();
            // One block, to be slow.
            queue.call(Launch::new(1, 256), call.set(0, 2.0f32)?.set(1, &x)?.set(2, y)?)?;
        }
    }
    for y in &sums {
        same(&queue.download(y)?, vec![6.0; LEN]);
    }
    Ok(())
}

fn files_as_people_save_them(queue: &Queue) -> Check {
    module(queue)?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("my kernels.ptx");
    fs::write(&path, format!("\u{feff}{}\r\n", STORED.replace('\n', "\r\n")))?;
    saxpy_works(queue, &Module::load(queue.device(), &path)?)
}

fn bad_files(queue: &Queue) -> Check {
    let (good, folder) = (module(queue)?, tempfile::tempdir()?);
    let (device, path) = (queue.device(), folder.path().join("kernels.ptx"));
    let error = rejected(Module::load(device, &path), ErrorKind::Io, "kernels.ptx");
    assert_eq!(error.operation(), Some(Operation::Load));
    rejected(Module::load(device, folder.path()), ErrorKind::Io, "directory");

    let utf16: Vec<_> = STORED.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, words) in [
        (&b""[..], "empty"),
        (&STORED.as_bytes()[..STORED.len() / 2], "cut short"),
        (STORED.replacen("add.rn.f32", "sub.rn.f32", 1).as_bytes(), "checksum"),
        (STORED.replacen("format=1", "format=9", 1).as_bytes(), "update dx"),
        (include_bytes!("nvcc/kernels.ptx"), "from_foreign_bytes"),
        (&utf16, "UTF-16"),
    ] {
        fs::write(&path, bytes)?;
        rejected(Module::load(device, &path), ErrorKind::InvalidModule, words);
    }
    // It is sparse, and reading it would take hours.
    File::create(&path)?.set_len(1 << 40)?;
    rejected(Module::load(device, &path), ErrorKind::InvalidModule, "64 MiB");
    rejected(
        Module::from_bytes(device, vec![0; (64 << 20) + 1]),
        ErrorKind::InvalidModule,
        "64 MiB",
    );
    // SAFETY: it is a compiler's output.
    rejected(
        unsafe { Module::from_foreign_bytes(device, STORED) },
        ErrorKind::InvalidModule,
        "`Module::load`",
    );
    saxpy_works(queue, &good)
}
