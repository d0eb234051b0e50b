//! The compiled-in kernels that one device has loaded.

use std::sync::{Arc, OnceLock};

use dx_std::__private::Instance;
use dx_std::Args;

use super::arguments::Arguments;
use super::loaded::Loaded;
use crate::driver::code::{Code, numbers};
use crate::{Operation, Result};

pub struct Kernels {
    /// Page `p` has the kernels numbered from `2^p`. Pages never move, so a launch takes no lock.
    pages: [OnceLock<Page>; usize::BITS as usize],
    #[cfg(any(dx_cuda, dx_opencl))]
    pub(super) strided: super::strided_copy::StridedKernels,
}

type Page = Box<[OnceLock<Arc<Loaded>>]>;

impl Kernels {
    pub fn new() -> Self {
        Self {
            pages: [const { OnceLock::new() }; _],
            #[cfg(any(dx_cuda, dx_opencl))]
            strided: Default::default(),
        }
    }

    #[inline]
    pub fn get(&self, instance: &'static Instance) -> &Arc<Loaded> {
        let number = numbers::of_instance(instance);
        let page = number.ilog2() as usize;
        let empty = || (0..1 << page).map(|_| OnceLock::new()).collect();
        let kernel = &self.pages[page].get_or_init(empty)[number - (1 << page)];
        kernel.get_or_init(|| Loaded::new(Code::compiled(instance), number))
    }

    /// Gives `launch` the kernel and its encoded arguments, and names the kernel in its error.
    #[inline]
    pub fn with_arguments<P>(
        &self,
        kernel: &'static Instance,
        args: &impl Args<P>,
        launch: impl FnOnce(&Loaded, &mut Arguments<'_>) -> Result<()>,
    ) -> Result<()> {
        Operation::Launch.run(|| {
            let kernel = self.get(kernel);
            let mut arguments = Arguments::new();
            arguments.encode(args);
            let launched = arguments.check().and_then(|()| launch(kernel, &mut arguments));
            launched.map_err(|error| kernel.blame(error, "launch"))
        })
    }
}
