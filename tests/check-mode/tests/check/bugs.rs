//! The whole report of each deliberate bug, and the results of the corrected kernel.

use std::ops::Range;

use dx_check_mode::cases::{self, LEN};
use dx_runtime::ErrorKind;

use crate::{location_of, queue};

// In the expected reports, `<code>` stands for the source location of that code in the kernel.

fn race(element: &str, first: &str, second: &str) -> String {
    let help = "order the two with a barrier or a second launch, or use `DxAtomic`";
    format!("has a race on {element}\n  {first}\n  {second}\n  help: {help}")
}

fn unwritten(element: &str, reader: &str) -> String {
    let help = "write it first, with a barrier in between if another thread does that";
    format!("reads the unwritten {element}\n  {reader}\n  help: {help}")
}

fn barriers(first: &str, second: &str) -> String {
    let help = "every thread of a block that has not returned should reach the same one";
    format!("has threads at different barriers\n  {first}\n  {second}\n  help: {help}")
}

fn missing(first: &str, second: &str) -> String {
    let fault = "has a warp operation that waits for a lane that never comes";
    let help = "every lane in a mask must reach the same operation with the same mask";
    format!("{fault}\n  {first}\n  {second}\n  help: {help}")
}

fn shared(index: usize) -> String {
    format!("element {index} of the shared array at <dx_shared>")
}

fn step(action: &str) -> impl Fn(usize, usize, &str) -> String {
    move |block, thread, code| {
        format!("block ({block}, 0, 0), thread ({thread}, 0, 0) {action} at <{code}>")
    }
}

/// A kernel's name, its report, a range of the corrected kernel's results, and the value that each
/// index in that range must hold.
type Expected = (&'static str, String, Range<usize>, fn(usize) -> usize);

#[rustfmt::skip]
fn expected() -> Vec<Expected> {
    let (r, w) = (step("reads it"), step("writes it"));
    let (barrier, warp) = (step("waits at the barrier"), step("waits in the warp operation"));
    let down = "block (0, 0, 0), thread (0, 1, 0) writes it at <set(>";
    vec![
        ("tile_read_early", race(&shared(32), &r(0, 31, "get());\n}"), &w(0, 32, "set(")), 0..64, |i| 63 - i),
        ("tile_reused", race(&shared(31), &w(0, 31, "set("), &r(0, 32, "get();")), 0..64, |i| 190 - 2 * i),
        ("tree_without_barriers", race(&shared(1), &r(0, 0, "get());\n        }"), &w(0, 1, "update")), 0..1, |_| 2016),
        ("scan_in_place", race(&shared(0), &w(0, 0, "update"), &r(0, 1, "get() }")), 0..64, |i| i * (i + 1) / 2),
        ("shared_histogram", race(&shared(0), &w(0, 0, "update"), &r(0, 8, "update")), 0..64, |_| 8),
        ("counter_never_cleared", unwritten(&shared(0), &r(0, 0, "fetch_add")), 0..64, |_| 64),
        ("counter_cleared_late", unwritten(&shared(0), &r(0, 1, "fetch_add")), 0..64, |_| 64),
        ("square_transposed", race(&shared(8), &r(0, 1, "get());\n}"), down), 0..64, |i| i % 8 * 8 + i / 8),
        ("halo_forgotten", unwritten(&shared(64), &r(1, 63, "get());\n}")), 129..257, |i| i - 128),
        ("dynamic_shared_overlap", race(&shared(1), &w(0, 0, "set("), &w(0, 1, "set(1000")), 0..64, |i| 1063 - i),
        ("cell_over_atomic", race(&shared(0), &r(0, 0, "get("), &w(0, 1, "fetch_add")), 0..64, |_| 64),

        ("warp_in_lockstep", race(&shared(1), &r(0, 0, "get());\n            }"), &w(0, 1, "update")), 0..1, |_| 2016),
        ("sync_for_barrier", race(&shared(32), &r(0, 24, "load4"), &w(0, 32, "set(")), 0..64, |i| i * 4 % 64 + 3),
        ("mask_too_narrow", race(&shared(16), &w(0, 16, "set("), &r(0, 0, "get());\n}")), 0..64, |i| i ^ 16),
        ("shuffle_for_sync", race(&shared(1), &w(0, 1, "set("), &r(0, 0, "get());\n}")), 0..64, |i| i ^ 1),
        ("relay_out_of_order", race(&shared(0), &w(0, 0, "set("), &r(0, 2, "get(")), 0..1, |_| 7),
        ("writer_returns", race(&shared(0), &w(0, 1, "set("), &r(0, 0, "get(")), 0..1, |_| 7),
        ("reader_left_out", race(&shared(0), &r(0, 1, "get("), &w(0, 3, "set(8")), 0..3, |_| 7),

        ("barrier_in_each_branch", barriers(&barrier(0, 0, "dx_sync"), &barrier(0, 32, "dx_syncthreads!(); //")), 0..64, |i| 63 - i),
        ("reduce_in_a_branch", barriers(&barrier(0, 0, "block::"), &barrier(0, 32, "dx_sync")), 0..64, |_| 2016),
        ("mask_too_wide", missing(&warp(0, 0, "warp::ballot"), &barrier(0, 16, "dx_sync")), 0..16, |_| 0b111),
        ("operations_differ", missing(&warp(0, 0, "warp::shuffle"), &warp(0, 16, "warp::sync")), 0..64, |i| i / 32 * 32 + 5),

        ("histogram", race("`data[0]`", &w(0, 0, "update"), &r(0, 8, "update")), LEN..LEN + 8, |_| 16),
        ("stencil_in_place", race("`data[1]`", &w(0, 0, "set("), &r(0, 1, "get(")), 257..385, |i| 2 * (i - 256)),
        ("barrier_across_blocks", race("`data[64]`", &r(0, 0, "get("), &w(1, 0, "set(")), 128..256, |i| 2 * ((i - 128) ^ 32)),
        ("wrong_index", race("`data[0]`", &w(0, 0, "set("), &w(1, 0, "set(")), 0..128, |_| 7),
        ("vector_overlap", race("`data[7]`", &w(0, 0, "set("), &w(0, 1, "store4")), 0..LEN, |i| [7, 7, 7, 9][i % 4]),
        ("parameter_cleared", race("`data[0]`", &r(0, 63, "get("), &w(1, 63, "set(0")), 1..129, |_| 7),

        ("no_barrier_before_fence", race("`data[1]`", &w(0, 1, "set("), &r(3, 0, "get(")), 256..257, |_| 256),
        ("no_fence_before_atomic", race("`data[0]`", &w(0, 0, "set("), &r(3, 0, "get(")), 256..257, |_| 256),
        ("no_fence_after_atomic", race("`data[0]`", &w(0, 0, "set("), &r(3, 0, "get(")), 256..257, |_| 256),
        ("flag_raised_early", race("`data[1]`", &w(0, 0, "set("), &r(1, 0, "get(")), 0..5, |i| 10 * i),
        ("unlocked_without_fence", race("`data[0]`", &w(0, 0, "update"), &r(1, 0, "update")), 0..1, |_| 40),
        ("read_after_fence", race("`data[0]`", &r(1, 6, "get();"), &w(3, 63, "set(")), 0..1, |_| 7),
    ]
}

#[test]
fn each_bug_has_its_report_with_any_number_of_threads() {
    let (queue, cases, expected) = (queue(), cases::all(), expected());
    assert_eq!(cases.len(), expected.len());
    let pools = [1, 3].map(|n| rayon::ThreadPoolBuilder::new().num_threads(n).build().unwrap());
    for (case, (name, report, ..)) in cases.iter().zip(expected) {
        // These kernels' accesses are in the function that they share.
        let function = if name.starts_with("no_") { "last_block_sums" } else { name };
        let parts = report.split(['<', '>']).enumerate().map(|(i, part)| match i % 2 {
            0 => part.to_owned(),
            _ => location_of(case.module, function, part),
        });
        let report = parts.collect::<String>();
        let report = format!("kernel `dx_check_mode::{}::{name}` {report}", case.module);
        for pool in pools.iter().chain(&pools) {
            let error = pool.install(|| case.run(&queue, false)).expect_err(name);
            assert_eq!((error.kind(), error.to_string()), (ErrorKind::Check, report.clone()));
        }
    }
}

#[test]
fn each_corrected_kernel_is_clean_and_right() {
    let queue = queue();
    for (case, (name, _, range, value)) in cases::all().iter().zip(expected()) {
        let want: Vec<_> = range.clone().map(|i| value(i) as u32).collect();
        assert_eq!(case.run(&queue, true).unwrap()[range], want, "{name}");
    }
}
