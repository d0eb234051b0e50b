//! Kernels that are loaded at run time.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::driver::PtxSupport;
use crate::error::fail;
use crate::{Device, Error, ErrorKind, Function, Operation, Result};

const MAX_BYTES: usize = 64 << 20;

/// The kernels of a PTX file, on one CUDA or OpenCL device.
///
/// Its functions keep working after it is dropped. On CUDA, dropping the last handle to one that
/// has been built waits for the GPU's work.
///
/// # Examples
///
/// ```
/// use dx_runtime::prelude::*;
/// use dx_runtime::{ErrorKind, Module};
///
/// fn double(queue: &Queue, ptx: &[u8], values: &mut Buffer<f32>) -> dx_runtime::Result<()> {
///     let scale = Module::from_bytes(queue.device(), ptx)?.function("scale")?;
///     let launch = Launch::cover(values.len());
///     queue.call(launch, scale.new_call().set(0, 2.0f32)?.set(1, values)?)
/// }
///
/// // The CPU backend runs no PTX.
/// let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let refusal = double(&queue, b"...", &mut queue.zeros(4)?).unwrap_err();
/// assert_eq!(refusal.kind(), ErrorKind::Unsupported);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Module {
    functions: Vec<Function>,
}

impl Module {
    /// Loads a file that dx's `build-ptx` made, in this release or any earlier one.
    ///
    /// A checksum finds damage, but the file is code: trust it as you would a library.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Io`] if the file cannot be read. [`ErrorKind::InvalidModule`] if it is damaged,
    /// over 64 MiB or from another compiler. [`ErrorKind::Unsupported`] on the CPU backend.
    ///
    /// # Examples
    ///
    /// ```
    /// use dx_runtime::{ErrorKind, Module};
    ///
    /// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
    /// match Module::load(&device, "kernels.ptx") {
    ///     Ok(module) => module.functions().iter().for_each(|kernel| println!("{kernel}")),
    ///     Err(error) => assert_eq!(error.kind(), ErrorKind::Io),
    /// }
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn load(device: &Device, path: impl AsRef<Path>) -> Result<Self> {
        read(path.as_ref(), |bytes| Self::from_bytes(device, bytes))
    }

    /// [`load`](Self::load) for the contents of such a file.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    pub fn from_bytes(device: &Device, bytes: impl AsRef<[u8]>) -> Result<Self> {
        Self::new(device, bytes.as_ref(), || ptx::native(device, bytes.as_ref()))
    }

    /// Loads a PTX file from another compiler, as `nvcc -ptx` makes.
    ///
    /// CUDA compiles it all now. On OpenCL each kernel is lowered when it is first used, and
    /// refused then if it holds an instruction that dx cannot lower. Approximate instructions give
    /// each device's own last bits.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load), but [`ErrorKind::InvalidModule`] is for a file that dx made, or
    /// that has no kernel. [`ErrorKind::Build`] if CUDA's driver refuses the PTX.
    ///
    /// # Safety
    ///
    /// The file must be a compiler's output, as drivers do not promise to survive any other. Its
    /// kernels are all `unsafe`.
    pub unsafe fn load_foreign(device: &Device, path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: passed on from the caller.
        read(path.as_ref(), |bytes| unsafe { Self::from_foreign_bytes(device, bytes) })
    }

    /// [`load_foreign`](Self::load_foreign) for the contents of such a file.
    ///
    /// # Errors
    ///
    /// As for [`load_foreign`](Self::load_foreign).
    ///
    /// # Safety
    ///
    /// As for [`load_foreign`](Self::load_foreign).
    pub unsafe fn from_foreign_bytes(device: &Device, bytes: impl AsRef<[u8]>) -> Result<Self> {
        Self::new(device, bytes.as_ref(), || ptx::foreign(device, bytes.as_ref()))
    }

    fn new(
        device: &Device,
        bytes: &[u8],
        list: impl FnOnce() -> Result<Vec<Function>>,
    ) -> Result<Self> {
        Operation::Load.run(|| {
            check_size(bytes.len() as u64)?;
            if device.context().capabilities.ptx == PtxSupport::None {
                fail!(Unsupported, "the CPU backend runs no PTX; use a CUDA or OpenCL device");
            }
            list().map(|functions| Self { functions })
        })
    }

    /// Its kernels, with one for each instance of a generic kernel.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The kernel of that [name](Function::name), or the only one whose path ends with it: `saxpy`
    /// finds `demo::saxpy`. Spaces are ignored.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidArgument`] if no kernel matches, or if several do. The message lists the
    /// candidates.
    pub fn function(&self, name: &str) -> Result<Function> {
        let squeeze = |name: &str| name.replace(' ', "");
        let (whole, end) = (squeeze(name), format!("::{}", squeeze(name)));
        let matching = |test: &dyn Fn(String) -> bool| {
            self.functions.iter().filter(|function| test(squeeze(function.name()))).collect()
        };
        let mut found: Vec<_> = matching(&|path| path == whole);
        if found.is_empty() {
            found = matching(&|path| path.ends_with(&end));
        }
        Operation::Load.run(|| match found[..] {
            [function] => Ok(function.clone()),
            [] => {
                let mut near: Vec<_> = matching(&|path| path.contains(&whole));
                if near.is_empty() {
                    near.extend(&self.functions);
                }
                fail!(InvalidArgument, "the module has no kernel `{name}`; it has {}", list(&near))
            }
            _ => fail!(
                InvalidArgument,
                "`{name}` could be any of {}; write more of its path",
                list(&found)
            ),
        })
    }
}

/// The first few names, for an error message.
fn list(functions: &[&Function]) -> String {
    const SHOWN: usize = 12;
    let names: Vec<_> = functions.iter().take(SHOWN).map(|it| format!("`{}`", it.name())).collect();
    match functions.len() {
        0 => "none".into(),
        1..=SHOWN => names.join(", "),
        all => format!("{} and {} more", names.join(", "), all - SHOWN),
    }
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > MAX_BYTES as u64 {
        fail!(InvalidModule, "a module may have 64 MiB at most; split its kernels between several");
    }
    Ok(())
}

fn read(path: &Path, load: impl FnOnce(&[u8]) -> Result<Module>) -> Result<Module> {
    let unread = |error| Error::new(ErrorKind::Io, error);
    let loaded = Operation::Load.run(|| {
        let (file, mut bytes) = (File::open(path).map_err(unread)?, Vec::new());
        check_size(file.metadata().map_err(unread)?.len())?;
        // A pipe has no length.
        file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unread)?;
        load(&bytes)
    });
    loaded.map_err(|error| error.during(format_args!("cannot load {}", path.display())))
}

#[cfg(any(dx_cuda, dx_opencl))]
mod ptx;

#[cfg(not(any(dx_cuda, dx_opencl)))]
mod ptx {
    pub use native as foreign;

    pub fn native(_: &crate::Device, _: &[u8]) -> crate::Result<Vec<crate::Function>> {
        unreachable!("this build has no device but the CPU")
    }
}
