//! `cargo dx inspect`, on the kernels of `inspected.rs`.

use std::env;
use std::process::Command;
use std::sync::LazyLock;

use crate::user::*;

fn inspect(words: &[&str]) -> Command {
    // A static is never dropped, so the package moves from its own folder to the target folder.
    static PACKAGE: LazyLock<String> = LazyLock::new(|| {
        let (user, folder) = (User::library_package("seen"), scratch().join("seen"));
        user.write("seen/src/lib.rs", include_str!("inspected.rs"));
        user.edit("seen/Cargo.toml", "[features]", "[workspace]\n[features]");
        std::fs::create_dir_all(&folder).unwrap();
        user.command("cp", ".", &["-rT", "seen"]).arg(&folder).passes();
        folder.to_str().unwrap().into()
    });
    let mut inspect = Command::new(PROGRAM);
    inspect.current_dir(&*PACKAGE).args(["inspect", "--target-dir"]).arg(target()).args(words);
    inspect
}

fn summary(kernel: &str) -> String {
    inspect(&[kernel, "--only", "summary"]).passes()
}

#[test]
fn the_summary_comes_ahead_of_the_code() {
    if lacks_rust_src() {
        return;
    }
    let all = inspect(&["reverse<f64>"]).passes();
    assert!(all.starts_with(&summary("reverse<f64>")), "{all}");
    let rows = [
        "seen::reverse<f64>, as `seen__reverse_f64`, in blocks of 256 x 1 x 1",
        "Shared bytes a block 2048 2048\n",
        "Private bytes a thread 0 0\n",
        "Checks 2 0\n",
        "OpenCL on NVIDIA's GPUs native barriers native barriers",
        // Even a thread that has panicked runs the barrier.
        "OpenCL on other GPUs native barriers native barriers",
        "OpenCL on CPUs work-item loops work-item loops",
    ];
    assert_has(&all, &rows);

    let only = |part, more: &[&str]| inspect(&["reverse<f64>", "--only", part]).args(more).passes();
    let (ptx, opencl) = (only("ptx", &[]), only("opencl", &[]));
    assert_has(&ptx, &[".entry seen__reverse_f64", "bar.sync", "exit;"]);
    assert_has(&opencl, &["void seen__reverse_f64(", "DX_BLOCK_BARRIER;"]);
    assert!(all.contains(&ptx) && all.ends_with(&opencl) && !ptx.contains("reverse_u32"));
    assert!(!only("ptx", &["--fitted"]).contains("exit;"));
    assert!(!only("opencl", &["--opencl-for", "cpu"]).contains("DX_BLOCK_BARRIER;"));
}

#[test]
fn each_check_has_its_line_and_its_fate() {
    if lacks_rust_src() {
        return;
    }
    let checks = "Bounds checks in the general build: 4
        src/lib.rs:19:21 removable index out of bounds let j = at[i];
        src/lib.rs:21:18 stays index out of bounds *y = x[j as usize]";
    let others = "Other checks in the general build: 2
        src/lib.rs:20:13 stays seven assert!(j != 7, \"seven\");
        src/lib.rs:21:34 removable attempt to divide by zero";
    let range = "src/lib.rs:21:52 removable range out of bounds";
    assert_has(&summary("gather"), &[checks, others, range]);
    assert_has(&summary("count"), &["Private bytes a thread 1024 1024\n", "Checks 0 0\n"]);
}

#[test]
fn each_loop_has_its_line_and_its_fate() {
    if lacks_rust_src() {
        return;
    }
    let loops = [
        "not versioned: it walks a `Split` not unrolled: it seldom repeats",
        "src/lib.rs:49 versioned unrolled 4 times",
        "src/lib.rs:52 not versioned: no check follows from its counters unrolled 4 times",
    ];
    assert_has(&summary("rows"), &loops);
}

#[test]
fn registers_and_spills_come_from_ptxas() {
    if lacks_rust_src() {
        return;
    }
    let folders = env::var_os("PATH").unwrap();
    let without = env::split_paths(&folders).filter(|folder| !folder.join("ptxas").exists());
    let printed = inspect(&["crowded"]).env("PATH", env::join_paths(without).unwrap()).passes();
    assert_has(&printed, &["need NVIDIA's ptxas on PATH", "no OpenCL C", ".maxnreg 24"]);
    inspect(&["crowded", "--only", "opencl"]).fails_with(&["is `cuda_only`"]);

    if lacks_program("ptxas") {
        return;
    }
    let on_ampere = |kernel| inspect(&[kernel, "--only=summary", "--arch=sm_80"]).passes();
    assert_has(&on_ampere("gather"), &["Bytes spilled 0 stored, 0 loaded 0 stored, 0 loaded"]);
    // 64 sums do not fit in 24 registers.
    let crowded = on_ampere("crowded");
    assert_has(&crowded, &["Registers on sm_80 24 24\n", "Bytes spilled"]);
    assert!(!crowded.contains(" 0 stored"), "{crowded}");
}

#[test]
fn a_kernel_has_several_names() {
    if lacks_rust_src() {
        return;
    }
    for (name, path) in [
        ("sparse::gather", "seen::sparse::gather,"),
        ("seen::reverse::< u32 >", "seen::reverse<u32>,"),
        ("seen__reverse_u32", "seen::reverse<u32>,"),
        ("count<Wrapping<u8>>", "seen::count<core::num::Wrapping<u8>>,"),
    ] {
        assert!(summary(name).starts_with(path), "{name} is not {path}");
    }
    let instances = "\n seen::reverse<f64>\n seen::reverse<u32>\n";
    inspect(&["reverse"]).fails_with(&["could be any of", instances]);
    let near = inspect(&["reverse<i8>"]).fails_with(&["no kernel `reverse<i8>`", instances]);
    assert!(!near.contains("gather"), "{near}");
    inspect(&["scatter"]).fails_with(&["no kernel", "seen::crowded", "seen::sparse::gather"]);
}

#[test]
fn a_program_has_its_open_instances_and_closures() {
    if lacks_rust_src() {
        return;
    }
    let user = User::package("one-file");
    let position = |text: &str| {
        let source = user.read("one-file/src/main.rs");
        let (index, line) = source.lines().enumerate().find(|(_, it)| it.contains(text)).unwrap();
        (index + 1, line.find("dx_fn!").unwrap() + 1)
    };
    let (line, column) = position("x.sqrt()");
    let for_each =
        format!("dx_kernels::for_each_tiles@{line}:{column} (in one_file::sum_of_squares)");
    let (sum_line, sum_column) = position("y * y");
    let reduce = format!("dx_kernels::reduce_tiles@{sum_line}:{sum_column} (in");
    let listed = user.dx("one-file", &["build-ptx", "--offline"]).passes();
    assert_has(&listed, &["\n one_file::shift<f32>\n", &for_each, &reduce]);
    assert!(listed.lines().skip(1).all(|name| name.len() < 100), "{listed}");

    let inspect = |name: &str| user.dx("one-file", &["inspect", "--offline", name]);
    let printed = inspect(&format!("for_each_tiles@{line}")).passes();
    assert!(printed.starts_with(&for_each) && printed.contains("sqrt.rn.f32"), "{printed}");
    let both = inspect(&format!("@{line}")).fails_with(&["could be any of", &for_each]);
    assert!(!both.contains("reduce"), "{both}");
    inspect("@1").fails_with(&["no kernel `@1`", &for_each]);
    assert!(inspect("shift").passes().starts_with("one_file::shift<f32>,"));
}
