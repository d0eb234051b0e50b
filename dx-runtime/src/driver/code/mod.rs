//! A kernel as a backend is given it, whether it was compiled in or loaded.

#[cfg(any(dx_cuda, dx_opencl))]
mod embedded;
#[cfg(not(any(dx_cuda, dx_opencl)))]
mod no_plan;
pub mod numbers;
#[cfg(any(dx_cuda, dx_opencl))]
mod plan;
mod specialisation;

use std::borrow::Cow;
use std::sync::Arc;

use dx_abi::Slot;
use dx_std::__private::Instance;
use dx_std::Dim3;

#[cfg(not(any(dx_cuda, dx_opencl)))]
pub use no_plan::LazyPlan;
#[cfg(any(dx_cuda, dx_opencl))]
pub use plan::LazyPlan;
pub use specialisation::{GuardSet, Specialisation};

use crate::types::parameter::{Parameter, named_types};

#[derive(Clone)]
pub struct Code {
    pub name: Arc<str>,
    pub source: Source,
    /// The slots of its parameter buffer, starting with the header's.
    pub slots: Cow<'static, [Slot]>,
    pub block: Option<Dim3>,
    pub cuda_only: bool,
    pub is_unsafe: bool,
    /// The cap from `Function::with_register_cap`, which overrides the kernel's own
    /// `registers = ...`.
    pub register_cap: Option<u32>,
}

#[derive(Clone)]
pub enum Source {
    Compiled(&'static Instance),
    /// A stored file, and the kernel's index in it.
    #[cfg(any(dx_cuda, dx_opencl))]
    File(Arc<dx_ptx::File>, usize),
    /// Foreign PTX, the kernel's index among its entries, and which parameters are given buffers.
    #[cfg(any(dx_cuda, dx_opencl))]
    Foreign(Arc<Foreign>, usize, Vec<bool>),
}

/// PTX that dx did not make.
#[cfg(any(dx_cuda, dx_opencl))]
pub struct Foreign {
    pub text: String,
    pub entries: Vec<dx_ptx::foreign::Entry>,
    /// The CUDA backend's one build of it, so that its kernels share its variables.
    #[cfg(dx_cuda)]
    pub built: std::sync::Mutex<Option<Arc<dyn std::any::Any + Send + Sync>>>,
}

#[cfg(any(dx_cuda, dx_opencl))]
impl Foreign {
    pub fn new(text: &str) -> Result<Arc<Self>, dx_ptx::Error> {
        Ok(Arc::new(Self {
            entries: dx_ptx::foreign::entries(text)?,
            text: text.trim_start_matches('\u{feff}').trim_end_matches('\0').to_owned(),
            #[cfg(dx_cuda)]
            built: Default::default(),
        }))
    }
}

impl Code {
    pub fn compiled(instance: &'static Instance) -> Self {
        Self {
            name: instance.path.into(),
            source: Source::Compiled(instance),
            slots: instance.signature.slots().into(),
            block: instance.block,
            cuda_only: instance.cuda_only,
            is_unsafe: instance.is_unsafe,
            register_cap: None,
        }
    }

    /// Entry number `index` of a foreign module.
    #[cfg(any(dx_cuda, dx_opencl))]
    pub fn foreign(module: &Arc<Foreign>, index: usize) -> Self {
        let entry = &module.entries[index];
        let pointers = entry.params.iter().map(|param| Parameter::foreign(param).may_be_pointer());
        Self {
            name: entry.name.as_str().into(),
            source: Source::Foreign(module.clone(), index, pointers.collect()),
            slots: Default::default(),
            block: entry.block.map(|[x, y, z]| Dim3::new(x, y, z)),
            cuda_only: false,
            is_unsafe: true,
            register_cap: None,
        }
    }

    /// Whether the kernel discards a `Split`'s index and reads its global y or z. It must then be
    /// launched along x alone.
    #[inline]
    pub fn needs_flat_launch(&self) -> bool {
        match &self.source {
            Source::Compiled(instance) => instance.needs_flat_launch,
            #[cfg(any(dx_cuda, dx_opencl))]
            Source::File(file, index) => file.kernels()[*index].needs_flat_launch,
            #[cfg(any(dx_cuda, dx_opencl))]
            Source::Foreign(..) => false,
        }
    }

    /// Whether it is PTX from another compiler, which takes no header and is never specialised.
    #[inline]
    pub fn is_foreign(&self) -> bool {
        cfg_select! {
            any(dx_cuda, dx_opencl) => matches!(self.source, Source::Foreign(..)),
            _ => false,
        }
    }

    /// The most threads that it allows in a block.
    #[cfg(dx_opencl)]
    pub fn max_threads(&self) -> usize {
        match &self.source {
            Source::Foreign(ptx, index, _) => ptx.entries[*index].max_threads.unwrap_or(usize::MAX),
            _ => usize::MAX,
        }
    }

    pub fn parameters(&self) -> Vec<Parameter> {
        match &self.source {
            Source::Compiled(instance) => {
                Parameter::recorded(&self.slots, named_types(instance.parameters))
            }
            #[cfg(any(dx_cuda, dx_opencl))]
            Source::File(file, index) => {
                Parameter::recorded(&self.slots, file.kernels()[*index].parameters.clone())
            }
            #[cfg(any(dx_cuda, dx_opencl))]
            Source::Foreign(ptx, index, _) => {
                ptx.entries[*index].params.iter().map(Parameter::foreign).collect()
            }
        }
    }
}
