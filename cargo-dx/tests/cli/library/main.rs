//! Runs a kernel on the best device. `DX_BACKEND=cuda|opencl|cpu` chooses another.

use dx_runtime::prelude::*;

use CRATE::saxpy;

fn main() -> dx_runtime::Result<()> {
    let device = Device::best()?;
    let queue = device.queue()?;

    let x = queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    let mut y = queue.upload(&[10.0f32; 4])?;
    queue.launch(Launch::cover(y.len()), saxpy, (2.0, &x, &mut y))?;

    println!("{:?} from {device}", queue.download(&y)?);
    Ok(())
}
