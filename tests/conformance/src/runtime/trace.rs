//! `DX_TRACE`.

use std::fs;

use crate::authoring::split::step;
use crate::harness::*;

cases![holds_all_work_in_order, file_that_cannot_be_written];
children![traced_work];

/// More than a queue holds before it writes.
const LAUNCHES: usize = 1500;

fn traced_work() -> Check {
    let device = Device::best()?;
    let (first, second) = (device.queue()?, device.queue()?);
    let (mut a, mut b) = (first.upload(&vec![1u32; 1 << 18])?, second.zeros::<u32>(1 << 18)?);
    first.launch(Launch::new(2, 128), step, (&mut a,))?;
    second.copy(&a, &mut b)?;
    (0..LAUNCHES).try_for_each(|_| second.launch(Launch::cover(1), step, (b.view_mut(..1)?,)))?;
    let mut recording = first.recording();
    recording.fill(&mut a, 0)?;
    recording.finish()?.run()?;
    first.download(a.view(..2)?)?;
    second.wait()?;
    // Nothing is dropped, and the file must be whole all the same.
    std::process::exit(0)
}

fn holds_all_work_in_order(queue: &Queue) -> Check {
    let (folder, start) = (tempfile::tempdir()?, std::time::Instant::now());
    let path = folder.path().join("my trace.json");
    fs::write(&path, "an older and longer file".repeat(1 << 16))?;
    Child::named("traced_work")
        .output_with(queue.device(), &[("DX_TRACE", &path.to_string_lossy())])?;
    let (trace, took) = (jzon::parse(&fs::read_to_string(path)?)?, start.elapsed());
    assert_eq!(trace[0]["args"]["name"].to_string(), queue.device().to_string());

    let of_queue = |number: usize| -> Vec<_> {
        trace.members().filter(|event| event["ph"] == "X" && event["tid"] == number).collect()
    };
    let (first, second, step) =
        (of_queue(1), of_queue(2), "dx_conformance::authoring::split::step");
    let names = |events: &[&jzon::JsonValue]| {
        events.iter().map(|it| it["name"].to_string()).collect::<Vec<_>>()
    };
    same(&names(&first), ["write", step, "replay", "read"].map(String::from));
    same(&names(&second), ["fill", "copy"].into_iter().chain([step; LAUNCHES]).map(String::from));
    assert_eq!(
        (&first[1]["args"]["block"], &first[3]["args"]["bytes"]),
        (&"(128, 1, 1)".into(), &8.into())
    );

    let time = |event: &jzon::JsonValue, key: &str| event[key].as_f64().unwrap();
    assert!(time(first[1], "dur") > 0.0 && time(first[3], "ts") < took.as_secs_f64() * 1e6);
    for pair in first.windows(2).chain(second.windows(2)) {
        // The clock's steps, and an `f32` on CUDA, blur the last microsecond.
        assert!(
            time(pair[0], "ts") + time(pair[0], "dur") <= time(pair[1], "ts") + 1.0,
            "{pair:?}"
        );
    }
    Ok(())
}

fn file_that_cannot_be_written(queue: &Queue) -> Check {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("missing/trace.json");
    let Printed { out, .. } = Child::named("open")
        .output_with(queue.device(), &[("DX_TRACE", &path.to_string_lossy())])?;
    assert!(
        out.starts_with("Io") && out.contains("missing/trace.json, which DX_TRACE names"),
        "{out}"
    );
    Ok(())
}
