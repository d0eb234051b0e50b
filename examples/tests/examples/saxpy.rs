//! saxpy and the reversal of tiles.

use std::path::Path;

use dx_runtime::Launch;

use crate::programs::saxpy::{reverse_tiles, saxpy};
use crate::{DEVICES, run_on};

#[test]
fn the_program_prints_its_result_on_every_device() {
    for device in &*DEVICES {
        let output = run_on(device, env!("CARGO_BIN_EXE_saxpy"), &[], Path::new("."));
        assert_eq!(output, "[3.0, 3.0, 3.0, 3.0]\n", "{device}");
    }
}

#[test]
fn the_kernels_equal_plain_rust() {
    let x: Vec<f32> = (0..768).map(|i| i as f32 / 7.0).collect();
    let reversed = x.chunks(256).flat_map(|tile| tile.iter().rev());
    let expected: Vec<f32> = reversed.zip(&x).map(|(y, x)| y + 0.3 * x).collect();
    for device in &*DEVICES {
        let queue = device.queue().unwrap();
        let (x, mut y) = (queue.upload(&x).unwrap(), queue.zeros::<f32>(x.len()).unwrap());
        queue.launch(Launch::new(3, 256), reverse_tiles::<f32>, (&x, &mut y)).unwrap();
        queue.launch(Launch::cover(x.len()), saxpy, (0.3, &x, &mut y)).unwrap();
        assert_eq!(queue.download(&y).unwrap(), expected, "{device}");
    }
}

#[test]
fn gdb_stops_in_a_kernel() {
    let mut lines = include_str!("../../src/bin/saxpy.rs").lines();
    let line = 1 + lines.position(|line| line.contains("out[i].set(tile[255 - t]")).unwrap();
    let mut gdb = std::process::Command::new("gdb");
    gdb.args(["-batch", "-nx", "-ex", &format!("break examples/src/bin/saxpy.rs:{line}")]);
    gdb.args(["-ex", "run", "-ex", "backtrace", env!("CARGO_BIN_EXE_saxpy")])
        .env("DX_BACKEND", "cpu");
    let Some(output) = gdb.output().ok().filter(|_| cfg!(debug_assertions)) else {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "CI needs gdb");
        return eprintln!("skipped: it needs gdb, and a build with line tables");
    };
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        text.contains("Breakpoint 1") && text.contains(&format!("{line}\t    out[i].set(")),
        "{text}"
    );
}
