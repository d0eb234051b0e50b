//! NVIDIA's GPUs, through the driver itself.
//!
//! cargo-dx must install where cust does not build, so it has no CUDA backend. What dx needs of the
//! driver, and what each failure means, still come from dx-runtime.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;
use std::{fs, ptr};

use anyhow::Context as _;
use dx_runtime::__private::cuda as driver;
use dx_runtime::cuda::{Attribute, Failure};
use dx_runtime::{Backend, Result, Version};
use libloading::Library;

use super::{Description, ELEMENTS, NoDevice, SQUARES};

type Handle = *mut c_void;

static LIBRARY: LazyLock<Result<Library>> = LazyLock::new(|| {
    // SAFETY: NVIDIA's driver runs nothing harmful when it is loaded.
    unsafe { Library::new(driver::LIBRARY) }.or_else(driver::absent)
});

/// Makes a driver call, and returns any error from the calling function. The types must be those of
/// cuda.h.
macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*)) => {
        let library = LIBRARY.as_ref().map_err(Clone::clone)?;
        let symbol = stringify!($name).as_bytes();
        let call = library.get::<unsafe extern "C" fn($($type),*) -> c_int>(symbol);
        match call.or_else(|_| driver::lacks(stringify!($name)))?($($argument),*) {
            0 => {}
            code => Err(driver::error(code, None))?,
        }
    };
}

// It comes after the macro, which it uses.
mod context;

pub use context::Context;

pub struct Gpu(c_int);

/// Every GPU that the driver lists. The list is never empty.
pub fn gpus() -> Result<Vec<(Gpu, Description)>, NoDevice> {
    list().map_err(|error| {
        let failure = error.driver().and_then(|driver| driver.cuda());
        let is_absent =
            LIBRARY.is_err() || matches!(failure, Some(Failure::NoDevice | Failure::StubLibrary));
        NoDevice { reason: error.to_string(), is_fault: !is_absent || has_card() }
    })
}

fn list() -> Result<Vec<(Gpu, Description)>> {
    let (mut number, mut count) = (0, 0);
    // SAFETY: these only write their answers.
    let version = unsafe {
        call!(cuDriverGetVersion(&mut number => *mut c_int));
        let version = driver::version(number)?;
        call!(cuInit(0 => c_uint));
        call!(cuDeviceGetCount(&mut count => *mut c_int));
        version
    };
    if count < 1 {
        return Err(driver::error(Failure::NoDevice.code(), None));
    }
    (0..count).map(|index| describe(index, version)).collect()
}

fn describe(index: c_int, version: Version) -> Result<(Gpu, Description)> {
    use Attribute::{ComputeCapabilityMajor, ComputeCapabilityMinor, MultiprocessorCount};
    let (mut gpu, mut name, mut bytes, mut values) = (0, [0u8; 256], 0, [0; 3]);
    // SAFETY: these only write their answers, and the name's last byte stays zero.
    unsafe {
        call!(cuDeviceGet(&mut gpu => *mut c_int, index => c_int));
        call!(cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => c_int, gpu => c_int));
        call!(cuDeviceTotalMem_v2(&mut bytes => *mut usize, gpu => c_int));
        let attributes = [ComputeCapabilityMajor, ComputeCapabilityMinor, MultiprocessorCount];
        for (value, attribute) in values.iter_mut().zip(attributes) {
            call!(cuDeviceGetAttribute(value => *mut u32, attribute.code() => c_int, gpu => c_int));
        }
    }
    let [major, minor, units] = values;
    let description = Description {
        backend: Backend::Cuda.to_string(),
        index: index as usize,
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        gpu: true,
        vendor: Some("NVIDIA Corporation".into()),
        driver_version: Some(version.to_string()),
        opencl_version: None,
        compute_capability: Some(format!("{major}.{minor}")),
        compute_units: units as usize,
        memory_bytes: Some(bytes),
        f64: true,
        atomics64: true,
        rounds_exactly: true,
        problem: driver::check_capability(major).err().map(|error| error.to_string()),
    };
    Ok((Gpu(gpu), description))
}

/// Whether the PCI bus has a display controller of NVIDIA's.
fn has_card() -> bool {
    const NVIDIA: &str = "0x10de";
    const DISPLAY_CLASS: &str = "0x03";
    fs::read_dir("/sys/bus/pci/devices").into_iter().flatten().flatten().any(|device| {
        let read = |file| fs::read_to_string(device.path().join(file)).unwrap_or_default();
        read("vendor").starts_with(NVIDIA) && read("class").starts_with(DISPLAY_CLASS)
    })
}

impl Gpu {
    /// Has the driver compile and run the stored kernel.
    pub fn squares(&self) -> anyhow::Result<Vec<u32>> {
        const THREADS: c_uint = 256;
        let file = dx_ptx::File::read(SQUARES.as_bytes())?;
        let kernel = file.kernels().first().context("the PTX has no kernel")?;
        let slot = kernel.slots.last().context("the kernel has no parameter")?;
        let (ptx, entry) = (CString::new(SQUARES)?, CString::new(&*kernel.entry)?);

        let (mut results, mut address, null) = (vec![0u32; ELEMENTS], 0, ptr::null_mut());
        let (bytes, blocks) = (size_of_val(&*results), (ELEMENTS as c_uint).div_ceil(THREADS));
        let [mut module, mut function] = [null; 2];
        let _context = self.context()?;
        // SAFETY: each call gets the handles that those before it made. The kernel neither panics
        // nor prints, so its header may be zeros, and it writes only the `Split` that follows that.
        unsafe {
            call!(cuModuleLoadData(&mut module => *mut Handle, ptx.as_ptr() => *const c_char));
            call!(cuModuleGetFunction(
                &mut function => *mut Handle, module => Handle, entry.as_ptr() => *const c_char
            ));
            call!(cuMemAlloc_v2(&mut address => *mut u64, bytes => usize));
            let mut arguments = vec![0; usize::from(slot.offset) / 8];
            arguments.extend([address, ELEMENTS as u64]);
            call!(cuLaunchKernel(
                function => Handle, blocks => c_uint, 1 => c_uint, 1 => c_uint,
                THREADS => c_uint, 1 => c_uint, 1 => c_uint, 0 => c_uint, null => Handle,
                &arguments.as_ptr() => *const *const u64, null => Handle
            ));
            call!(cuMemcpyDtoH_v2(
                results.as_mut_ptr() => *mut u32, address => u64, bytes => usize
            ));
        }
        Ok(results)
    }
}
