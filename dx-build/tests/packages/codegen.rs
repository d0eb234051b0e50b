//! What the PTX of `tests/kernels/codegen.rs` must look like.

use std::sync::OnceLock;

use dx_ptx::{Nvidia, Processor, Sample};

use crate::project::{Project, entries, needs_rust_src};

/// The self-contained PTX of one kernel.
pub fn ptx(kernel: &str) -> &'static str {
    static KERNELS: OnceLock<Vec<(String, String)>> = OnceLock::new();
    let kernels = KERNELS.get_or_init(|| {
        // A test runner may give each test a process of its own.
        let name = format!("codegen_{kernel}");
        let compiled =
            Project::new(&name, include_str!("../kernels/codegen.rs"), "").compile().unwrap();
        compiled
            .kernels()
            .map(|kernel| (kernel.name().to_owned(), compiled.kernel_ptx(kernel)))
            .collect()
    });
    &kernels.iter().find(|(name, _)| name == kernel).expect("the kernel was built").1
}

/// The PTX that an H100 gets for any launch of a kernel.
fn general_ptx(kernel: &str) -> String {
    let module = dx_ptx::parse(ptx(kernel)).unwrap();
    let general = Sample::general(&module).unwrap();
    general.module(Processor::NvidiaGpu(Nvidia::HOPPER)).unwrap().to_string()
}

/// The opcodes with their modifiers, in order.
fn opcodes(ptx: &str) -> Vec<&str> {
    let words =
        ptx.lines().filter_map(|line| line.split_whitespace().find(|word| !word.starts_with('@')));
    words.map(|word| word.trim_end_matches(';')).collect()
}

fn count(kernel: &str, prefixes: &[&str]) -> usize {
    let matches = |opcode: &&str| prefixes.iter().any(|prefix| opcode.starts_with(prefix));
    opcodes(ptx(kernel)).into_iter().filter(matches).count()
}

#[test]
fn a_barrier_is_not_copied_into_both_arms_of_a_branch() {
    needs_rust_src!();
    for kernel in ["guarded_copy", "guarded_copy_by_helper", "guarded_copy_by_asm"] {
        assert_eq!(count(kernel, &["bar.", "barrier."]), 1, "{}", ptx(kernel));
    }
}

#[test]
fn a_shuffle_is_not_copied_into_both_arms_of_a_branch() {
    needs_rust_src!();
    assert_eq!(count("guarded_shuffle", &["shfl."]), 1, "{}", ptx("guarded_shuffle"));
}

#[test]
fn identical_kernels_each_keep_their_entry() {
    needs_rust_src!();
    for kernel in ["first_copy", "second_copy"] {
        let entries = entries(ptx(kernel));
        assert!(matches!(entries[..], [entry] if entry.contains(kernel)), "{entries:?}");
        assert_ne!(count(kernel, &["st."]), 0);
    }
}

#[test]
fn an_acquire_load_keeps_its_ordering() {
    needs_rust_src!();
    assert_ne!(count("acquire", &["ld.acquire"]), 0, "{}", ptx("acquire"));
}

#[test]
fn an_ordered_update_stands_between_fences() {
    needs_rust_src!();
    let is_wanted = |opcode: &&str| opcode.starts_with("fence") || opcode.starts_with("atom");
    let order: Vec<_> = opcodes(ptx("ordered")).into_iter().filter(is_wanted).collect();
    assert!(matches!(order[..], ["fence.sc.sys", _, "fence.acq_rel.sys"]), "{order:?}");
}

#[test]
fn neighbouring_elements_at_a_narrow_index_move_in_one_access() {
    needs_rust_src!();
    assert_eq!(count("neighbours", &["ld.shared"]), 1, "{}", ptx("neighbours"));
}

#[test]
fn a_panic_ends_in_exit_and_never_in_trap() {
    needs_rust_src!();
    let ptx = ptx("panics");
    assert_eq!(count("panics", &["trap"]), 0, "{ptx}");
    assert_ne!(count("panics", &["exit"]), 0, "{ptx}");

    // No path runs off the end of a function, as one would after a call that does not return.
    for function in ptx.split("\n}").filter(|text| text.contains("\n{")) {
        let last = function.lines().map(str::trim).rfind(|line| line.ends_with(';')).unwrap();
        assert!(["exit", "ret", "bra"].iter().any(|end| last.starts_with(end)), "{function}");
    }
}

#[test]
fn the_routines_that_core_calls_are_defined() {
    needs_rust_src!();
    assert!(!ptx("library_calls").contains(".extern .func"), "{}", ptx("library_calls"));
}

#[test]
fn the_target_is_old_and_asks_for_no_debug_build() {
    needs_rust_src!();
    let lines: Vec<_> = ptx("matmul").lines().collect();
    assert!(lines.contains(&".version 7.1") && lines.contains(&".target sm_70"), "{lines:#?}");
}

#[test]
fn inlined_library_code_has_the_line_of_its_call() {
    needs_rust_src!();
    let (ptx, source) = (ptx("cells_on_three_lines"), include_str!("../kernels/codegen.rs"));
    let file = ptx
        .lines()
        .find_map(|line| line.strip_prefix(".file ")?.strip_suffix(" \"src/lib.rs\""))
        .unwrap();
    let (mut location, mut accesses) = ("", Vec::new());
    for line in ptx.lines().map(str::trim) {
        location = line.strip_prefix(".loc ").unwrap_or(location);
        if line.contains(".shared.b32") {
            accesses.push(Vec::from_iter(location.split(' ').take(2)).join(" "));
        }
    }
    // LLVM may reorder the loads.
    accesses.sort();
    let lines = Vec::from_iter(source.lines());
    let at =
        |code| format!("{file} {}", 1 + lines.iter().rposition(|it| it.contains(code)).unwrap());
    assert_eq!(
        accesses,
        ["tile[t].set(7)", "= tile[63 - t].get()", "= tile[t ^ 1].get()"].map(at),
        "{ptx}"
    );
}

#[test]
fn a_load_stays_behind_the_test_of_its_alignment() {
    needs_rust_src!();
    let text = general_ptx("perhaps_aligned");
    let opcodes = opcodes(&text);
    let from_first_load = opcodes.iter().skip_while(|it| !it.starts_with("ld.global"));
    let between = Vec::from_iter(from_first_load.take_while(|it| !it.contains(".v4")));
    assert!(between.iter().any(|it| it.starts_with("bra")), "{text}");
}

#[test]
fn the_indices_of_an_element_are_loaded_before_any_is_checked() {
    needs_rust_src!();
    let text = general_ptx("two_ends");
    let opcodes = opcodes(&text);
    let from_first_load = opcodes.iter().skip_while(|it| !it.starts_with("ld.global"));
    let before_a_branch = from_first_load.take_while(|it| !it.starts_with("bra"));
    assert_eq!(before_a_branch.filter(|it| it.starts_with("ld.global")).count(), 3, "{text}");
}

#[test]
fn a_saturating_cast_is_one_conversion() {
    needs_rust_src!();
    let counts = [&["cvt.rzi.s32.f32"], &["selp"]].map(|opcode| count("saturate", opcode));
    assert_eq!(counts, [1, 0], "{}", ptx("saturate"));
}

/// A guard on the greatest `first + t` would send the threads past the last tile's end to the
/// checked copy, and the whole block would wait for them at each barrier.
#[test]
fn a_ragged_last_tile_does_not_split_a_block_between_two_copies() {
    needs_rust_src!();
    assert!(!ptx("ragged_tiles").contains("dx.fallback"), "{}", ptx("ragged_tiles"));
}
