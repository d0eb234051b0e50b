//! Runs the included cases.

use std::backtrace::Backtrace;

use dx_runtime::{Backend, Device, Launch};
use dx_std::prelude::*;

use crate::harness::{Case, Stop};

#[test]
fn every_case_passes() {
    let (device, cases) = (Device::open(Backend::Cpu, 0).unwrap(), Case::all());
    assert!(!cases.is_empty());
    for case in cases {
        // The harness shows this if the case panics.
        println!("{}", case.name());
        match case.run(&device) {
            Ok(()) => {}
            Err(Stop::Skipped(why)) => println!("skipped: {why}"),
            Err(stop) => panic!("{}: {stop:?}", case.name()),
        }
    }
}

/// The AVX2 copy is the function `wide`, which is never inlined.
#[dx_global]
fn is_in_avx2_copy(out: &[DxCell<u32>]) {
    out[0].set(Backtrace::force_capture().to_string().contains("copies::wide").into());
}

#[test]
fn kernels_run_in_the_avx2_copy() {
    #[cfg(target_arch = "x86_64")]
    let has_copy = is_x86_feature_detected!("avx2") && !cfg!(target_feature = "avx2");
    #[cfg(not(target_arch = "x86_64"))]
    let has_copy = false;
    if !has_copy {
        return eprintln!("skipped: this processor or build has no separate AVX2 copy");
    }
    let queue = Device::open(Backend::Cpu, 0).unwrap().queue().unwrap();
    let mut out = queue.zeros::<u32>(1).unwrap();
    queue.launch(Launch::new(1, 1), is_in_avx2_copy, (&mut out,)).unwrap();
    assert_eq!(queue.download(&out).unwrap(), [1]);
}
