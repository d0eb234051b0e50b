//! Runs a few hundred functions, and checks the generator and the reports.

#[path = "../fixes.rs"]
mod fixes;

use std::fs;
use std::path::Path;
use std::process::Command;

/// Whether it succeeded, and what it printed.
fn run(arguments: &[&str]) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dx-fuzz-functions"));
    let output = command.args(arguments).output().unwrap();
    (output.status.success(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

fn source(seed: u64, count: u64) -> String {
    let (ok, text) = run(&["source", &format!("--seed={seed}"), &format!("--count={count}")]);
    assert!(ok, "{text}");
    text
}

#[test]
fn a_seed_gives_one_source_in_any_batch() {
    assert_eq!(source(5, 3), source(5, 1) + &source(6, 1) + &source(7, 1));
    assert_ne!(source(5, 1).replace("f5", "f6"), source(6, 1));
}

#[test]
fn every_construct_occurs() {
    let text = source(0, 3000) + &source(1_000_000_000, 500);
    #[rustfmt::skip]
    let constructs = [
        ": u8", ": i16", ": isize", ": u128", ": i128", "= s.a32", "= x.b8", "(t as ", ".wrapping_mul(",
        ".checked_add(", ".saturating_sub(", ".overflowing_mul(", ".checked_rem(", ".rotate_left(",
        ".wrapping_abs(", ".clamp(", ".unbounded_shl(", " <= 63 { ", "m.square[", "words.get(",
        "r.bytes[", ".get_mut(", "local[", "else {\n", "for ", "while ", "break;", "continue;",
        // Loop nests.
        "..=", ").rev() {", ".step_by(2isize", ".step_by(v", ".rev().step_by(", " *= 2;", " >>= 1;",
        "::MAX - (", "::MIN + (", ".iter().enumerate()", ".zip(bytes)", ".chunks_exact(",
        "= &words[3..]", "words[bytes[", "m.oblong[if ", ".clamp(0, (", "% 5 - 2;", "isize::MIN }",
        ".checked_mul(v", ".checked_sub(v", ").unwrap()", "assert!(", "None::<usize>", "State::At(",
        "for k in 0..4", "r.out[2] += 1;",
        // Idioms.
        ".div_ceil((", ").step_by(32)", " + 1 >= v", " + 1).max(v", ".enumerate().skip(",
        ".iter_mut().skip(", ".min(256)", " + 1) as usize][", " == 0 { v", ".clamp(-7, ",
        ".by_ref()", ".filter_map(", ".take_while(", ".windows(", ".chunks(", ".fold(sum, ",
        ".sum::<u64>()", "loop {", ".unsigned_abs()", ".div_euclid(", " - 1 { 0 } else",
        "struct Pair", "a: [i32; 2]", "; 64];",
    ];
    let missing: Vec<_> = constructs.iter().filter(|wanted| !text.contains(**wanted)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn every_fix_can_still_be_switched_off() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    for fix in fixes::FIXES {
        let text = fs::read_to_string(repository.join(fix.file)).unwrap();
        assert_ne!(fix.switch_off(&text).unwrap(), text);
    }
}

/// The last 10 are in a small kernel, which OpenCL's CPU devices vectorise.
#[test]
#[cfg_attr(not(any(feature = "cuda", feature = "opencl")), ignore = "it needs a GPU backend")]
fn the_quick_set_agrees_on_every_device() {
    let (ok, text) = run(&["test", "--seed=760", "--count=210"]);
    assert!(ok && text.contains("210 passed, 0 failed"), "{text}");
}

#[test]
#[cfg_attr(not(any(feature = "cuda", feature = "opencl")), ignore = "it needs a GPU backend")]
fn a_bundle_grows_and_names_a_function_whose_digest_differs() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().to_str().unwrap();
    assert!(run(&["bundle", folder, "--seed=997", "--count=3"]).0);
    let (ok, text) = run(&["bundle", folder, "--seed=997", "--count=5"]);
    assert!(ok && text.contains("kept the functions 997..1000"), "{text}");

    let file = scratch.path().join("seeds-1000-1002.digests");
    let mut digests = fs::read(&file).unwrap();
    digests[8] ^= 1;
    fs::write(file, digests).unwrap();
    let (ok, text) = run(&["run", folder, "--seed=1000"]);
    assert!(!ok && text.contains("FAILED function 1001") && text.contains("fn f1001("), "{text}");
    assert!(text.contains("1 passed, 1 failed") && text.contains("digest is stale"), "{text}");
}
