//! What a device can do, and whether that is enough to run a kernel exactly.

use dx_ptx::opencl::{Needs, Target};
use dx_std::Dim3;
use opencl3::device::{
    CL_DEVICE_TYPE_GPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM, CL_FP_INF_NAN,
    CL_FP_ROUND_TO_NEAREST, Device,
};

use super::api::Checked;
use crate::error::fail;
use crate::support::{testing, variable};
use crate::types::shape::{MAX_SHARED_BYTES, MAX_THREADS};
use crate::{DeviceInfo, Result, Version};

const NVIDIA: u32 = 0x10de;

pub struct Features {
    pub info: DeviceInfo,
    pub target: Target,
    /// Whether it needs the workarounds for a CPU's driver, whatever `target` is.
    pub is_cpu: bool,
    pub rounds_division: bool,
    pub local_bytes: usize,
    ieee_f32: bool,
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
        let compute_capability = (device.compute_capability_major_nv().ok().filter(|_| is_nvidia))
            .zip(device.compute_capability_minor_nv().ok())
            .map(|(major, minor)| Version { major, minor });
        let modern = compute_capability.is_some_and(|version| version.major >= 7);
        let portable = variable("DX_OPENCL_PORTABLE").is_some_and(|value| value != "0");
        let is_cpu = device.dev_type().checked()? & CL_DEVICE_TYPE_GPU == 0;
        let target = if is_cpu && !testing::lowers_cpus_as_gpus() {
            Target::Cpu
        } else if !is_nvidia {
            Target::Gpu
        } else if portable || !modern {
            Target::NvidiaAsGpu
        } else {
            Target::Nvidia
        };
        let (single, ieee) = (
            device.single_fp_config().checked()?,
            CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST,
        );
        let rounds_division = single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
        let (ieee_f32, local_bytes) =
            (single & ieee == ieee, device.local_mem_size().checked()? as usize);
        let name = device.name().checked()?.trim().to_owned();
        let mut info = DeviceInfo {
            vendor: Some(device.vendor().checked()?.trim().to_owned()),
            driver_version: Some(device.driver_version().checked()?.trim().to_owned()),
            opencl_version: version(&device.version().checked()?),
            compute_capability,
            max_buffer_bytes: Some(device.max_mem_alloc_size().checked()? as usize),
            constant_bytes: Some(device.max_constant_buffer_size().checked()? as usize),
            max_block_threads: device.max_work_group_size().checked()?.min(MAX_THREADS),
            max_shared_bytes: local_bytes.min(MAX_SHARED_BYTES),
            f64: has("cl_khr_fp64"),
            atomics64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
            rounds_exactly: rounds_division && ieee_f32,
            memory_bytes: Some(device.global_mem_size().checked()? as usize),
            native_warps: target == Target::Nvidia,
            // OpenCL itself promises nothing.
            blocks_make_progress: target == Target::Nvidia,
            ..DeviceInfo::new(name, device.max_compute_units().checked()? as usize)
        };
        let Dim3 { x, y, z } = &mut info.max_block;
        for (axis, limit) in [x, y, z].into_iter().zip(device.max_work_item_sizes().checked()?) {
            *axis = limit.min(*axis);
        }
        Ok(Self { info, target, is_cpu, rounds_division, local_bytes, ieee_f32 })
    }

    pub fn check(&self, needs: Needs) -> Result<()> {
        let lacks = [
            (needs.f64 && !self.info.f64, "`f64`"),
            (needs.f32 && !self.ieee_f32, "IEEE `f32` with subnormals"),
            (
                needs.f32_division && !self.rounds_division,
                "correctly rounded `f32` division and square root",
            ),
            (needs.atomics64 && !self.info.atomics64, "64-bit atomics"),
        ];
        match lacks.iter().find(|(lacks, _)| *lacks) {
            Some((_, what)) => {
                fail!(Unsupported, "it needs {what}, which this device lacks; use another device")
            }
            None => Ok(()),
        }
    }

    /// How many threads with this much private memory fit on the stack of the driver's worker.
    pub fn threads_on_stack(&self, private_bytes: usize) -> usize {
        // A CPU driver keeps a block's private memory on one worker's stack, and no query says so.
        let room = if self.is_cpu { worker_stack_bytes() / 4 * 3 } else { usize::MAX };
        self.info.max_block_threads.min(room / private_bytes.max(1))
    }
}

/// The version in a text such as `OpenCL 3.0 CUDA`.
fn version(text: &str) -> Option<Version> {
    let (major, minor) = text.split_whitespace().nth(1)?.split_once('.')?;
    Some(Version { major: major.parse().ok()?, minor: minor.parse().ok()? })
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
