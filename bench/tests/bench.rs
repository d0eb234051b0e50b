//! Runs the program as a user would. It checks each result itself, and no time is judged here.

use std::fs;
use std::process::{Command, Output};

use dx_runtime::{Backend, Device};
use serde_json::{Value, json};

const KERNELS: [&str; 12] = [
    "copy",
    "mul",
    "add",
    "triad",
    "dot",
    "transpose",
    "stencil",
    "matmul",
    "n-body",
    "spmv",
    "sha256",
    "hologram",
];

fn bench(folder: &tempfile::TempDir, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dx-bench"));
    command.current_dir(folder).args(arguments.split(' ')).output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

fn quick_rows(arguments: &str) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let output = bench(&folder, &format!("--quick --json rows.json {arguments}"));
    assert!(output.status.success(), "{}", text(&output.stderr));
    serde_json::from_slice(&fs::read(folder.path().join("rows.json")).unwrap()).unwrap()
}

/// Only CI insists on a device.
fn has_opencl() -> bool {
    let Err(error) = Device::open(Backend::OpenCl, 0) else { return true };
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{error}");
    eprintln!("skipped: {error}");
    false
}

fn has_rows(backend: &str, more: &[&str]) {
    // The group `plain` has a test of its own, which runs alongside.
    let rows = quick_rows(&format!("--backend {backend} kernel primitive launch other"));
    for name in KERNELS.iter().chain(more) {
        assert!(rows.iter().any(|row| row["name"] == *name), "{backend} has no {name}");
    }
    for row in &rows {
        let mut fields = Vec::from_iter(row.as_object().unwrap().keys());
        fields.sort();
        assert_eq!(fields, ["backend", "device", "dx_ms", "group", "name", "peer", "peer_ms"]);
        assert_eq!(row["backend"], backend);
        assert!(row["dx_ms"].as_f64().unwrap() > 0.0 && row["peer_ms"].is_f64(), "{row}");
    }
}

#[test]
fn every_row_is_right_on_the_cpu() {
    has_rows(
        "cpu",
        &["saxpy", "barrier", "inline launch", "sum u32", "sort u32", "sgemm", "iter map sum"],
    );
}

#[test]
fn every_row_is_right_on_opencl() {
    if has_opencl() {
        has_rows("opencl", &["enqueue", "launch and wait"]);
    }
}

#[test]
fn some_plain_kernels_agree_on_opencl_and_the_cpu() {
    plain_kernels_agree("attention conv2d householder_qr jaccard pendulum_rk4 sddmm_half", 6);
}

#[test]
#[ignore = "OpenCL takes minutes to build them; `cargo xtask test --long` runs it"]
fn all_plain_kernels_agree_on_opencl_and_the_cpu() {
    plain_kernels_agree("plain", 194);
}

fn plain_kernels_agree(filters: &str, least_rows: usize) {
    if !has_opencl() {
        return;
    }
    let rows = quick_rows(&format!("--backend opencl --device 0 {filters}"));
    assert!(rows.len() >= least_rows, "only {} rows ran", rows.len());
    let number = |row: &Value, field: &str| row[field].as_f64().unwrap();
    let worst = rows.iter().map(|row| number(row, "ratio")).fold(0.0, f64::max);
    for row in &rows {
        assert_eq!([&row["group"], &row["peer"]], ["plain", "dx on the CPU backend"]);
        assert!(number(row, "first_launch_ms") > 0.0, "{row}");
        assert!(number(row, "worst") == worst && number(row, "geometric_mean") <= worst, "{row}");
    }
}

#[test]
fn filters_choose_rows() {
    let rows = quick_rows("--backend cpu --device 0 triad sha");
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["name"])), ["triad", "sha256"]);

    let output = bench(&tempfile::tempdir().unwrap(), "--backend cpu nothing");
    assert!(!output.status.success() && text(&output.stderr).contains("no row matches"));
}

#[test]
fn saved_rows_give_a_table_and_a_chart() {
    let row = |name, dx_ms| {
        json!({"group": "kernel", "name": name, "backend": "cuda", "device": "Card",
               "dx_ms": dx_ms, "peer": "CUDA C++", "peer_ms": 2.0})
    };
    let folder = tempfile::tempdir().unwrap();
    let rows = json!([row("copy", 0.5), row("dot", 4.5)]);
    fs::write(folder.path().join("rows.json"), rows.to_string()).unwrap();
    let output = bench(&folder, "--from rows.json --chart chart.svg");
    assert!(output.status.success(), "{}", text(&output.stderr));

    let table = text(&output.stdout).split_whitespace().collect::<Vec<_>>().join(" ");
    for line in [
        "| copy | 0.250 (500 µs) |",
        "| dot | **2.250** (4.50 ms) |",
        "| geometric mean | 0.750 |",
        "| worst | **2.250** (dot) |",
    ] {
        assert!(table.contains(line), "{table}");
    }
    let chart = fs::read_to_string(folder.path().join("chart.svg")).unwrap();
    assert!(["cuda (Card)", "copy", "2.25"].iter().all(|label| chart.contains(label)), "{chart}");
}
