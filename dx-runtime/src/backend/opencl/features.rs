//! What a device can do, and whether that is enough to run a kernel exactly.

use dx_ptx::opencl::{Needs, Target};
use opencl3::device::{
    CL_DEVICE_TYPE_GPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM, CL_FP_INF_NAN,
    CL_FP_ROUND_TO_NEAREST, Device,
};

use super::api::Checked;
use crate::choose::variable;
use crate::error::fail;
use crate::{DeviceInfo, Result};

const NVIDIA: u32 = 0x10de;

pub struct Features {
    pub info: DeviceInfo,
    pub target: Target,
    pub rounds_division: bool,
    pub threads: usize,
    pub local_bytes: usize,
    f64: bool,
    ieee_f32: bool,
    atomics64: bool,
}

impl Features {
    pub fn of(device: Device) -> Result<Self> {
        if device.address_bits().checked()? != 64 || !device.endian_little().checked()? {
            fail!(
                NoDevice,
                "dx needs a device with 64-bit addresses that is little-endian; choose another"
            );
        }
        let extensions = device.extensions().checked()?;
        let has = |name| extensions.split_whitespace().any(|extension| extension == name);
        // Inline PTX needs NVIDIA's own compiler, and hardware whose threads may wait apart.
        let is_nvidia = device.vendor_id().checked()? == NVIDIA && has("cl_nv_compiler_options");
        let modern = || device.compute_capability_major_nv().is_ok_and(|major| major >= 7);
        let portable = variable("DX_OPENCL_PORTABLE").is_some_and(|value| value != "0");
        let target = match device.dev_type().checked()? & CL_DEVICE_TYPE_GPU {
            0 => Target::Cpu,
            _ if !is_nvidia => Target::Gpu,
            _ if portable || !modern() => Target::NvidiaAsGpu,
            _ => Target::Nvidia,
        };
        let (single, ieee) = (
            device.single_fp_config().checked()?,
            CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST,
        );
        let info = DeviceInfo {
            compute_units: device.max_compute_units().checked()? as usize,
            memory_bytes: Some(device.global_mem_size().checked()? as usize),
            native_warps: target == Target::Nvidia,
            // OpenCL itself promises nothing.
            blocks_make_progress: target == Target::Nvidia,
        };
        Ok(Self {
            info,
            target,
            rounds_division: single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
            threads: device.max_work_group_size().checked()?,
            local_bytes: device.local_mem_size().checked()? as usize,
            f64: has("cl_khr_fp64"),
            ieee_f32: single & ieee == ieee,
            atomics64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
        })
    }

    pub fn check(&self, needs: Needs) -> Result<()> {
        let lacks = [
            (needs.f64 && !self.f64, "`f64`"),
            (needs.f32 && !self.ieee_f32, "IEEE `f32` with subnormals"),
            (
                needs.f32_division && !self.rounds_division,
                "correctly rounded `f32` division and square root",
            ),
            (needs.atomics64 && !self.atomics64, "64-bit atomics"),
        ];
        match lacks.iter().find(|(lacks, _)| *lacks) {
            Some((_, what)) => {
                fail!(Unsupported, "it needs {what}, which this device lacks; use another device")
            }
            None => Ok(()),
        }
    }

    /// How many threads with this much private memory fit in a block.
    pub fn threads_with(&self, private_bytes: usize) -> usize {
        // A CPU driver keeps a block's private memory on one worker's stack, and no query says so.
        let room =
            if self.target == Target::Cpu { worker_stack_bytes() / 4 * 3 } else { usize::MAX };
        self.threads.min(room / private_bytes.max(1))
    }
}

#[cfg(unix)]
fn worker_stack_bytes() -> usize {
    let (mut attributes, mut bytes) = (std::mem::MaybeUninit::uninit(), 0);
    // SAFETY: the attributes are used only between their successful `init` and their `destroy`.
    unsafe {
        if libc::pthread_attr_init(attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstacksize(attributes.as_ptr(), &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    bytes
}

/// Windows' default.
#[cfg(not(unix))]
fn worker_stack_bytes() -> usize {
    1 << 20
}
