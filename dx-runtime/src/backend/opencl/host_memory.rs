//! Host memory that kernels can write by its address, on the devices where that is known to work.

use std::ffi::c_void;
use std::sync::Mutex;
use std::{mem, ptr};

use dx_ptx::opencl::{Needs, Target};
use opencl3::command_queue::finish;
use opencl3::device::CL_EXEC_NATIVE_KERNEL;
use opencl3::kernel::set_kernel_arg;
use opencl3::memory::{CL_MEM_READ_WRITE, release_mem_object};
use opencl3::types::{cl_context, cl_int, cl_mem};

use super::Context;
use super::api::{self, Checked, Owned};
use super::build::build;
use super::memory::Mapped;
use crate::error::fail;
use crate::{Result, lock};

const WORDS: usize = 128;
pub const BYTES: usize = 8 * WORDS;

/// `clCreateBufferNV`, and its flag for a buffer that stays on the host.
type Create =
    unsafe extern "system" fn(cl_context, u64, u64, usize, *mut c_void, *mut cl_int) -> cl_mem;
const LOCATION_HOST: u64 = 1;

/// A kernel that stores its buffer's address in it, which also shows that the host sees its writes.
const PROBE: &str = "__kernel void probe(__global ulong* page) { page[0] = (ulong)page; }";

pub enum HostMemory {
    /// A CPU device that can run the host's own functions is in the host's address space.
    Heap,
    Nvidia {
        create: Create,
        probe: Mutex<Owned>,
    },
}

/// `BYTES` bytes, which start as zeros. It must outlive the work that writes it.
pub struct Page {
    pub host: *mut u8,
    /// What a kernel is given for the first byte.
    pub address: usize,
    /// The driver's mapping, or `None` if the page is a `Box`.
    mapped: Option<Mapped>,
}

// SAFETY: it owns its bytes, and `FaultRecord` governs access to them.
unsafe impl Send for Page {}
// SAFETY: as above.
unsafe impl Sync for Page {}

impl HostMemory {
    pub fn of(context: &Context) -> Option<Self> {
        match context.features.target {
            Target::Cpu => {
                let can_run = context.device.execution_capabilities().ok()?;
                (can_run & CL_EXEC_NATIVE_KERNEL != 0).then_some(Self::Heap)
            }
            Target::Nvidia => {
                let (library, name) =
                    (cl3::load_library().as_ref().ok()?, c"clCreateBufferNV".as_ptr());
                let platform = context.device.platform().ok()?;
                let create = library.clGetExtensionFunctionAddressForPlatform(platform, name)?;
                // SAFETY: that is the function's type, if the driver has it.
                let create = unsafe { mem::transmute::<*mut c_void, Option<Create>>(create) }?;
                let probe = Mutex::new(build(context, PROBE, "probe", Needs::default(), "").ok()?);
                Some(Self::Nvidia { create, probe }).filter(|memory| memory.page(context).is_ok())
            }
            Target::Gpu | Target::NvidiaAsGpu => None,
        }
    }

    pub fn page(&self, context: &Context) -> Result<Page> {
        let Self::Nvidia { create, probe } = self else {
            let host = Box::into_raw(Box::new([0u64; WORDS])).cast::<u8>();
            return Ok(Page { host, address: host.expose_provenance(), mapped: None });
        };
        let mut status = 0;
        // SAFETY: the buffer is new and gets one owner. It is mapped whole before it is touched,
        // and the probe, whose one argument is set under its lock, writes only its first word.
        unsafe {
            let (owner, none) = (context.raw.get(), ptr::null_mut());
            let raw = create(owner, CL_MEM_READ_WRITE, LOCATION_HOST, BYTES, none, &mut status);
            if status != 0 {
                return Err(status).checked();
            }
            let mapped = Mapped::new(context, Owned::new(raw, release_mem_object), BYTES)?;
            let mut page = Page { host: mapped.host, address: 0, mapped: None };
            let queue = &page.mapped.insert(mapped).queue;
            page.host.write_bytes(0, BYTES);

            let probe = lock(probe);
            set_kernel_arg(probe.get(), 0, size_of_val(&raw), (&raw const raw).cast()).checked()?;
            api::launch(queue, probe.get(), [1; 3], [1; 3]).and(finish(queue.get())).checked()?;
            page.address = page.host.cast::<usize>().read_volatile();
            page.host.cast::<usize>().write_volatile(0);
            if page.address == 0 {
                fail!(Driver, "the OpenCL driver does not share a host buffer with its kernels");
            }
            Ok(page)
        }
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        if self.mapped.is_none() {
            // SAFETY: a page with no mapping came from `Box::into_raw`, in `HostMemory::page`.
            drop(unsafe { Box::from_raw(self.host.cast::<[u64; WORDS]>()) });
        }
    }
}
