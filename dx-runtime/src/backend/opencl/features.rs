//! What a device can do, and whether that is enough to run a kernel exactly.

use dx_ptx::opencl::{Compiler, Division, Needs, Options, SubGroupFunctions, SubGroups, Target};
use dx_ptx::{Nvidia, Processor};
use dx_std::Dim3;
use opencl3::device::{
    CL_DEVICE_ATOMIC_ORDER_ACQ_REL, CL_DEVICE_ATOMIC_SCOPE_DEVICE, CL_DEVICE_TYPE_GPU,
    CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM, CL_FP_INF_NAN, CL_FP_ROUND_TO_NEAREST,
    Device,
};
use opencl3::platform::Platform;

use super::api::Checked;
use crate::backend::gpu;
use crate::driver::Bits;
use crate::error::fail;
use crate::support::{is_switched_on, testing};
use crate::types::shape::{MAX_SHARED_BYTES, MAX_THREADS};
use crate::{DeviceInfo, Result, Version};

/// PCI vendor ids.
const NVIDIA: u32 = 0x10de;
const INTEL: u32 = 0x8086;
/// `CL_DEVICE_SUB_GROUP_SIZES_INTEL`, which opencl3 does not name.
const SUB_GROUP_SIZES: u32 = 0x4108;

pub struct Features {
    pub info: DeviceInfo,
    pub target: Target,
    pub options: Options,
    pub processor: Processor,
    /// Whether it needs the workarounds for a CPU's driver, whatever `target` is.
    pub is_cpu: bool,
    /// Whether the driver is Mesa's rusticl.
    pub is_mesa: bool,
    pub rounds_division: bool,
    pub local_bytes: usize,
    /// The OpenCL C for kernels with sub-groups or with fences between work-groups.
    pub newer_language: Option<&'static str>,
    has_device_fence: bool,
    bits: Bits,
}

/// Whether the device's `f32` is IEEE's, with subnormals. dx makes up for anything else.
pub fn is_exact(device: Device) -> Result<bool> {
    let ieee = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    Ok(device.single_fp_config().checked()? & ieee == ieee)
}

impl Features {
    pub fn of(device: Device, bits: Bits) -> Result<Self> {
        if device.address_bits().checked()? != 64 || !device.endian_little().checked()? {
            fail!(
                NoDevice,
                "dx needs a device with 64-bit addresses that is little-endian; choose another"
            );
        }
        let extensions = device.extensions().checked()?;
        let has = |name| extensions.split_whitespace().any(|extension| extension == name);
        // Inline PTX needs NVIDIA's own compiler, and Volta's independent thread scheduling.
        let is_nvidia = device.vendor_id().checked()? == NVIDIA && has("cl_nv_compiler_options");
        let compute_capability = (device.compute_capability_major_nv().ok().filter(|_| is_nvidia))
            .zip(device.compute_capability_minor_nv().ok())
            .map(|(major, minor)| Version { major, minor });
        let modern = compute_capability.is_some_and(|version| version.major >= 7);
        let portable = is_switched_on("DX_OPENCL_PORTABLE");
        let is_cpu = device.dev_type().checked()? & CL_DEVICE_TYPE_GPU == 0;
        let is_mesa = Platform::new(device.platform().checked()?).name().checked()? == "rusticl";
        // Mesa compiles for a CPU as it does for a GPU.
        let target = if is_cpu && !is_mesa && !testing::lowers_cpus_as_gpus() {
            Target::Cpu
        } else if !is_nvidia {
            Target::Gpu
        } else if portable || !modern {
            Target::NvidiaAsGpu
        } else {
            Target::Nvidia
        };
        let rounds_division =
            device.single_fp_config().checked()? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
        let (is_exact, local_bytes) =
            (is_exact(device)?, device.local_mem_size().checked()? as usize);
        let division = if rounds_division || !is_exact {
            Division::Native
        } else if target == Target::Cpu && has("cl_khr_fp64") {
            Division::ThroughF64
        } else {
            Division::Software
        };
        let opencl_version = version(&device.version().checked()?);
        let newer_language = match opencl_version.map(|version| version.major) {
            Some(3..) => Some("CL3.0"),
            _ if device.opencl_c_version().checked()?.starts_with("OpenCL C 2.") => Some("CL2.0"),
            _ => None,
        };
        // OpenCL 2 has every kind of fence, and no query for them.
        let fence = CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
        let has_device_fence = target != Target::Gpu
            || newer_language == Some("CL2.0")
            || device.atomic_fence_capabilities().is_ok_and(|kinds| kinds & fence == fence);
        let sub_groups = match (target, newer_language) {
            (Target::Gpu, Some(_)) => sub_groups(device, has),
            _ => None,
        };
        let name = device.name().checked()?.trim().to_owned();
        let compiler = if is_mesa && name.starts_with("llvmpipe") {
            Compiler::Llvmpipe
        } else if device.vendor_id().checked()? == INTEL && has("cl_intel_exec_by_local_thread") {
            Compiler::IntelCpu
        } else {
            Compiler::Other
        };
        let processor = match (target, compute_capability) {
            (Target::Cpu, _) => Processor::Cpu,
            (Target::Nvidia, Some(version)) => Processor::NvidiaGpu(gpu::nvidia(version, bits)),
            // `lower_cpus_as_gpus` falls through, so that tests run NVIDIA's passes with no GPU.
            (Target::Gpu, _) if !testing::lowers_cpus_as_gpus() => Processor::OtherGpu,
            _ => Processor::NvidiaGpu(Nvidia::VOLTA),
        };
        let mut info = DeviceInfo {
            tensor_cores: matches!(processor, Processor::NvidiaGpu(gpu) if gpu.has_native_tiles()),
            vendor: Some(device.vendor().checked()?.trim().to_owned()),
            driver_version: Some(device.driver_version().checked()?.trim().to_owned()),
            opencl_version,
            compute_capability,
            max_buffer_bytes: Some(device.max_mem_alloc_size().checked()? as usize),
            constant_bytes: Some(device.max_constant_buffer_size().checked()? as usize),
            max_block_threads: device.max_work_group_size().checked()?.min(MAX_THREADS),
            max_shared_bytes: local_bytes.min(MAX_SHARED_BYTES),
            f64: has("cl_khr_fp64"),
            atomics64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
            rounds_exactly: is_exact,
            memory_bytes: Some(device.global_mem_size().checked()? as usize),
            native_warps: target == Target::Nvidia
                || !is_cpu && sub_groups.is_some_and(has_fixed_size),
            // OpenCL itself promises nothing.
            blocks_make_progress: target == Target::Nvidia,
            ..DeviceInfo::new(name, device.max_compute_units().checked()? as usize)
        };
        let Dim3 { x, y, z } = &mut info.max_block;
        for (axis, limit) in [x, y, z].into_iter().zip(device.max_work_item_sizes().checked()?) {
            *axis = limit.min(*axis);
        }
        let options = Options { division, sub_groups, may_assume_whole_warps: true, compiler };
        Ok(Self {
            info,
            target,
            options,
            processor,
            is_cpu,
            is_mesa,
            rounds_division,
            local_bytes,
            newer_language,
            has_device_fence,
            bits,
        })
    }

    /// Refuses a kernel that needs something which the device lacks.
    pub fn check(&self, needs: Needs) -> Result<()> {
        if needs.f32 && !self.info.rounds_exactly && self.bits == Bits::Exact {
            fail!(
                Unsupported,
                "it computes with `f32`, and this device has no IEEE subnormals, so its bits would \
                 differ from other devices'; to accept that, set DX_INEXACT=1 or open it with \
                 `Device::open_inexact`"
            );
        }
        let lacks = [
            (needs.f64 && !self.info.f64, "`f64`"),
            (needs.atomics64 && !self.info.atomics64, "64-bit atomics"),
            (needs.device_fence && !self.has_device_fence, "memory fences between blocks"),
        ];
        match lacks.iter().find(|(lacks, _)| *lacks) {
            Some((_, what)) => {
                fail!(Unsupported, "it needs {what}, which this device lacks; use another device")
            }
            None => Ok(()),
        }
    }

    /// Whether a fill allocates as much host memory as it writes, and aborts the process if it
    /// cannot.
    pub fn fills_take_memory(&self) -> bool {
        self.options.compiler == Compiler::IntelCpu
    }

    /// How many threads with this much private memory fit on the stack of the driver's worker.
    pub fn threads_on_stack(&self, private_bytes: usize) -> usize {
        // A CPU driver keeps a block's private memory on one worker's stack, and no query says so.
        let room = if self.is_cpu { worker_stack_bytes() / 4 * 3 } else { usize::MAX };
        self.info.max_block_threads.min(room / private_bytes.max(1))
    }
}

/// The sub-group functions of a device that has the extensions for which `has` holds.
fn sub_groups(device: Device, has: impl Fn(&'static str) -> bool) -> Option<SubGroups> {
    let sizes = || cl3::device::get_device_data(device.id(), SUB_GROUP_SIZES).unwrap_or_default();
    let can_require_32 = has("cl_intel_required_subgroup_size")
        && sizes().as_chunks().0.contains(&32usize.to_ne_bytes());
    let functions = if has("cl_khr_subgroup_shuffle") && has("cl_khr_subgroup_ballot") {
        SubGroupFunctions::Khronos
    } else if has("cl_intel_subgroups") && can_require_32 {
        SubGroupFunctions::Intel
    } else if has("cl_khr_subgroups")
        && has("cl_amd_assembly_program")
        && matches!(device.wavefront_width_amd(), Ok(32 | 64))
    {
        SubGroupFunctions::Amd
    } else {
        return None;
    };
    Some(SubGroups { functions, can_require_32 })
}

/// Whether every kernel gets sub-groups that hold whole warps. Otherwise each build must be asked.
pub fn has_fixed_size(sub_groups: SubGroups) -> bool {
    sub_groups.can_require_32 || sub_groups.functions == SubGroupFunctions::Amd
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
