//! The manual's samples of host code, with what their pages take for granted.

#![allow(unused_variables, reason = "samples are short")]

use std::fs;

use dx_doc_samples::{self as demo, saxpy, steps};
use dx_runtime::prelude::*;
use dx_runtime::{Module, Result};

fn queue() -> Result<Queue> {
    Device::open(Backend::Cpu, 0)?.queue()
}

/// Ones and zeros, for saxpy.
fn operands(queue: &Queue) -> Result<(Buffer<f32>, Buffer<f32>)> {
    Ok((queue.upload(&[1.0; 1024])?, queue.zeros(1024)?))
}

#[test]
fn tiles() -> Result<()> {
    use dx_std::prelude::*;

    let queue = queue()?;
    steps!("tiles-1");
    steps!("tiles-2");
    steps!("primitives-5");
    Ok(())
}

#[test]
fn every_sample_is_compiled() -> std::io::Result<()> {
    let users = fs::read_to_string("src/lib.rs")? + include_str!("samples.rs");
    for name in include_str!(concat!(env!("OUT_DIR"), "/names")).lines() {
        assert!(
            users.contains(&format!("!(\"{name}\"")),
            "tests/doc-samples must include the sample {name}"
        );
    }
    Ok(())
}

#[test]
fn quoted_samples_are_in_the_code() {
    /// Asserts that a sample occurs in a source file, apart from white space and `//!`.
    macro_rules! quoted {
        ($name:literal, $file:literal) => {
            let words = |text: &str| text.replace("//!", "").split_whitespace().collect::<String>();
            let sample = include_str!(concat!(env!("OUT_DIR"), "/", $name, ".items.rs"));
            assert!(words(include_str!($file)).contains(&words(sample)), "{} differs", $name);
        };
    }
    quoted!("getting-started-1", "../../../cargo-dx/template/main.rs");
    quoted!("mpi-1", "../../../dx-mpi/src/lib.rs");
    quoted!("porting-4", "../../../dx-runtime/tests/cust/kernels.rs");
    quoted!("python-1", "../../../cargo-dx/template/python/lib.rs");
    quoted!("testing-1", "../../conformance/src/authoring/demo.rs");
    quoted!("testing-2", "../../conformance/src/crates/utilities.rs");
}

mod runtime {
    use dx_doc_samples as demo;

    demo::items!("runtime-1");

    pub const MAIN: fn() -> dx_runtime::Result<()> = main;
}

mod readme {
    dx_doc_samples::items!("README-1");

    pub const MAIN: fn() -> dx_runtime::Result<()> = main;
}

#[test]
fn whole_programs_run() -> Result<()> {
    runtime::MAIN()?;
    readme::MAIN()
}

#[test]
fn events() -> Result<()> {
    let queue = queue()?;
    let (x, mut y) = operands(&queue)?;
    steps!("queues-1");
    assert_eq!(queue.download(&y)?, [2.0; 1024]);
    Ok(())
}

#[test]
fn pinned_memory() -> Result<()> {
    const PART: usize = 1024;
    let queue = queue()?;
    let (device, x) = (queue.device(), operands(&queue)?.0);
    let (mut input, mut output) = (device.pinned::<f32>(5 * PART)?, device.pinned(5 * PART)?);
    input.slice_mut(..)?.fill(3.0);
    let mut buffers = [queue.zeros(PART)?, queue.zeros(PART)?, queue.zeros(PART)?];
    steps!("queues-2");
    assert_eq!(output.slice(..)?, [5.0; 5 * PART]);
    Ok(())
}

#[test]
fn arrays() -> Result<()> {
    use dx_std::prelude::*;

    let queue = queue()?;
    steps!("arrays-1");
    steps!("arrays-2");
    steps!("arrays-3");
    Ok(())
}

#[test]
fn replay() -> Result<()> {
    let queue = queue()?;
    let (mut x, mut y) = operands(&queue)?;
    let (frames, mut shown) = (&[[1.0; 1024], [3.0; 1024]], Vec::new());
    let mut show = |y: &[f32]| shown.push(y[0]);
    steps!("queues-3");
    assert_eq!(shown, [200.0, 600.0]);
    Ok(())
}

#[test]
fn tuning() -> Result<()> {
    let queue = queue()?;
    let (x, mut y) = operands(&queue)?;
    steps!("queues-4");
    assert_eq!(queue.download(&y)?, [2.0; 1024]);
    Ok(())
}

#[test]
fn recorded_primitives() -> Result<()> {
    use dx_kernels::{Max, Primitives};

    let queue = queue()?;
    let (mut cells, mut speeds) = (queue.upload(&[7u32, 3])?, queue.upload(&[1.0f32, 2.0])?);
    let (forces, mut fastest) = (queue.upload(&[2.0f32, 0.0])?, queue.zeros(1)?);
    let mut primitives = Primitives::new(&queue);
    steps!("primitives-2");
    assert_eq!(queue.download(&fastest)?, [3.0]);
    Ok(())
}

#[test]
fn primitives() -> Result<()> {
    let queue = queue()?;
    steps!("primitives-1");

    let lines = queue.upload(&[demo::Line { a: 2.0, b: 1.0 }, demo::Line { a: 3.0, b: 4.0 }])?;
    let both = dx_kernels::Primitives::new(&queue).reduce(&lines, demo::Then)?;
    assert_eq!(both, demo::Line { a: 6.0, b: 7.0 });
    Ok(())
}

mod integrals {
    dx_doc_samples::items!("closures-3");
}

#[test]
fn closures() -> Result<()> {
    use dx_kernels::prelude::*;

    let queue = queue()?;
    steps!("closures-1");
    steps!("closures-2");
    assert_eq!(integrals::integrate(&queue, dx_fn!(|x| 2.0 * x))?, 1.0);
    Ok(())
}

#[test]
fn ported_kernels() -> Result<()> {
    let queue = queue()?;
    let (x, mut total) = (queue.upload(&[1.0, -2.0, 4.0, 8.0, -16.0])?, queue.zeros(1)?);
    queue.launch(Launch::new(2, 3), demo::sum_positive, (&x, &mut total))?;
    assert_eq!(queue.download(&total)?, [13.0]);

    use demo::ported::add;
    let ((a, mut c), b) = (operands(&queue)?, queue.upload(&[2.0; 1024])?);
    steps!("porting-3");
    assert_eq!(queue.download(&c)?, [3.0; 1024]);
    Ok(())
}

#[test]
fn the_panic_reads_as_the_page_says() -> Result<()> {
    let queue = queue()?;
    let (x, mut y) = operands(&queue)?;
    queue.launch(Launch::cover(1024), demo::debugging::saxpy, (2.0, x.view(..1000)?, &mut y))?;
    let error = queue.wait().unwrap_err().to_string();
    let after_location = &error[error.find(" in block").unwrap()..];
    assert!(include_str!("../../../docs/debugging.md").contains(after_location), "{error}");
    Ok(())
}

#[expect(dead_code, reason = "its file comes from `cargo dx build-ptx`")]
fn modules(device: Device, queue: Queue, x: Buffer<f32>, mut y: Buffer<f32>) -> Result<()> {
    steps!("modules-1");
    Ok(())
}
