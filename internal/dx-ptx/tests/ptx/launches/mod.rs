//! A kernel that is fitted to a launch does in each thread just what it did before.

mod generate;
mod launch;
mod machine;
mod regressions;

use std::collections::HashMap;

use dx_ptx::{Module, Proven};
use fastrand::Rng;

use launch::{Launch, SINGLE};
use machine::{Fault, Machine};

const SEEDS: std::ops::Range<u64> = 0..1500;
const LAUNCHES: usize = 48;
const THREADS: usize = 4;

/// The text that a GPU would get. `changes` counts the builds that each pass had a part in.
fn build(mut module: Module, proven: Proven, changes: &mut [usize; 4]) -> String {
    let plain = module.to_string();
    module.assume(proven);
    let assumed = module.to_string();
    module.overlap_loads();
    let last = module.to_string();
    let grew = |from: &str, to: &str, word| to.matches(word).count() > from.matches(word).count();
    let checks = grew(&assumed, &plain, "@");
    let narrowed = grew(&plain, &assumed, "cvt.u32.u64");
    let (joined, read_ahead) = (grew(&last, &assumed, "@"), grew(&assumed, &last, "ld.global"));
    for (count, changed) in changes.iter_mut().zip([checks, narrowed, joined, read_ahead]) {
        *count += usize::from(changed);
    }
    last
}

#[test]
fn a_fitted_kernel_stores_and_panics_as_the_plain_one_does() {
    let (mut changes, mut endings) = ([0; 4], [0; 2]);
    for seed in SEEDS {
        let (text, mut rng) = (generate::kernel(seed), Rng::with_seed(!seed));
        let (plain, mut launch) = (Machine::new(&text), Launch::new(&mut rng));
        let mut module = dx_ptx::parse(&text).unwrap_or_else(|error| panic!("{error}:\n{text}"));
        module.specialise(launch.axes, launch.words[SINGLE / 8] == 1);
        let (proof, mut builds) = (module.proof(), HashMap::new());
        for _ in 0..LAUNCHES {
            let proven = proof.run(&launch.words, launch.grid, launch.block);
            let (after, fitted) = builds.entry(proven).or_insert_with(|| {
                let after = build(module.clone(), proven, &mut changes);
                (after.clone(), Machine::new(&after))
            });
            let mut compared = Vec::new();
            for _ in 0..THREADS {
                launch.contents = rng.u64(..);
                let thread = launch.thread(&mut rng);
                let want = match plain.run(&launch, &thread, &mut compared) {
                    Err(Fault::Undefined) => continue,
                    want => want.unwrap_or_else(|fault| panic!("seed {seed}: {fault:?}\n{text}")),
                };
                endings[usize::from(want.panicked)] += 1;
                let got = fitted.run(&launch, &thread, &mut Vec::new());
                assert_eq!(got, Ok(want), "seed {seed}: {thread:?} of {launch:?}\n{text}\n{after}");
            }
            launch.change(&compared, &mut rng);
        }
    }
    let (kernels, threads) = (SEEDS.count(), SEEDS.count() * LAUNCHES * THREADS);
    assert!(changes.iter().all(|&count| count > kernels / 10), "too few changes: {changes:?}");
    assert!(endings.iter().all(|&count| count > threads / 10), "too few of one: {endings:?}");
}
