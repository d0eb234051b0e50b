//! Runs a kernel and two closures on the best device. `DX_BACKEND=cuda|opencl|cpu` chooses another.

use dx_kernels::prelude::*;
use dx_runtime::Result;
use dx_runtime::prelude::*;
use dx_std::prelude::*;

/// Every thread of a launch runs this function. `Split` gives each element of `y` to one thread.
#[dx_global]
fn shift<T: Pod + std::ops::Add<Output = T>>(by: T, y: Split<T>) {
    for (_, y) in y {
        *y = *y + by;
    }
}

fn sum_of_squares(queue: &Queue) -> Result<f32> {
    let x = queue.upload(&[9.0f32, 16.0])?;
    let mut y = queue.zeros::<f32>(2)?;
    let a = 2.0f32;

    queue
        .iter((&x, &mut y))
        .for_each(dx_fn!(move |(x, y)| *y += a * x.sqrt()))?;
    queue.launch(Launch::cover(y.len()), shift::<f32>, (1.0, &mut y))?;
    queue.iter(&y).map(dx_fn!(|y| y * y)).sum()
}

fn main() -> Result<()> {
    let device = Device::best()?;
    println!("{} from {device}", sum_of_squares(&device.queue()?)?);
    Ok(())
}

#[test]
fn every_device_agrees() -> Result<()> {
    let devices = Device::all()?;
    assert!(!devices.is_empty(), "no device; run `cargo dx doctor`");
    for device in devices {
        let sum = sum_of_squares(&device.queue()?)?;
        assert_eq!(sum, 7.0 * 7.0 + 9.0 * 9.0, "on {device}");
    }
    Ok(())
}
