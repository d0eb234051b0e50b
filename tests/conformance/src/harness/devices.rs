//! Helpers for the device that a case runs on.

use super::*;

/// Another device on the same hardware, whose pool and settings no other case shares.
pub fn opened_again(queue: &Queue) -> Check<Device> {
    Ok(Device::open(queue.device().backend(), queue.device().index())?)
}

/// Whether it is PoCL's CPU device, whose name starts differently in different versions.
pub fn is_pocl(device: &Device) -> bool {
    device.name().starts_with("pthread-") || device.name().starts_with("cpu-")
}
