//! Runs the quick set of kernels, and checks the generator and the program.

use std::process::Command;

/// Whether it succeeded, and what it printed.
fn run(arguments: &[&str]) -> (bool, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_dx-fuzz")).args(arguments).output().unwrap();
    (output.status.success(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

fn source(seed: u64, count: u64) -> String {
    let (ok, text) = run(&["--source", &format!("--seed={seed}"), &format!("--count={count}")]);
    assert!(ok, "{text}");
    text
}

#[test]
fn the_quick_set_agrees_on_every_device() {
    let (ok, text) = run(&[]);
    println!("{text}");
    assert!(ok && text.contains(&format!("{} passed, 0 failed", dx_fuzz::CASES.len())));
}

#[test]
fn a_seed_gives_one_source_in_any_batch() {
    assert_eq!(source(5, 3), source(5, 1) + &source(6, 1) + &source(7, 1));
    assert_ne!(source(5, 1).lines().nth(12), source(6, 1).lines().nth(12));
}

#[test]
fn every_construct_occurs() {
    let text = source(0, 200);
    #[rustfmt::skip]
    let constructs = [
        "u8::of", "i16::of", "u128::of", "i128::of", "f32::of", "f64::of", " as f32)", " as i8)",
        ".wrapping_div(", ".rotate_left(", ".saturating_mul(", " % f32::of(d)", " % f64::of(d)",
        ".copysign(", "math::mul_add(", " <= ", "a.swap(", "match ", ": while ", ": loop ", ": for ",
        "break 'l", "continue 'l", "return out", "return h", "assert!(", "usize::from(",
        " / u64::from(", "#[inline(never)]", "h = f1(", "dx_shared!", "].get()",
        "\n    dx_syncthreads!", "\n            dx_syncthreads!", "warp::shuffle(warp::ALL",
        "warp::shuffle_up(m", "warp::shuffle_down(", "warp::shuffle_xor(", "warp::ballot(m",
        "warp::all(", "warp::sync(", "warp::reduce(", "_scan(", "plain: Some", "plain: None",
        "block::reduce(", "block::exclusive_scan(", "contended::<DxAtomic<f32>>", "own::<DxAtomic<i64>>",
        "contended::<atomic::AtomicU8>", "atomic::fence(", ", AcqRel)", "dx_shared!([DxAtomic<",
        ".compare_exchange(", "math::pow(", "math::sincospi(", "::INFINITY)", " as i128 as f32",
    ];
    let missing: Vec<_> = constructs.iter().filter(|wanted| !text.contains(**wanted)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn a_kernel_that_takes_too_long_is_named_and_the_rest_still_run() {
    let (ok, text) = run(&["--backend=cpu", "--seed=3", "--count=2", "--timeout=0"]);
    assert!(!ok && text.contains("FAILED seed 3 on cpu 0") && text.contains("hung"), "{text}");
    assert!(text.contains("--source --seed 4"), "{text}");
}

#[test]
fn shards_divide_the_kernels_and_an_empty_choice_fails() {
    let (ok, text) = run(&["--backend=cpu", "--count=5", "--shard=1/2"]);
    assert!(ok && text.starts_with("2 passed"), "{text}");
    let (ok, text) = run(&["--count=0"]);
    assert!(!ok && text.contains("none of the chosen seeds"), "{text}");
}
