//! One kernel on one device: choosing the shape and the build for a launch.

use std::sync::{Arc, Mutex};

use dx_abi::Header;
use dx_std::Dim3;

use super::arguments::Arguments;
use super::builds::Builds;
use super::code::Code;
use super::launch::DEFAULT_THREADS;
use super::variant::Variant;
use crate::backend::{Limits, Program, Shape};
use crate::cuda::CachePreference;
use crate::error::fail;
use crate::memory::pool::retry_with_empty_pools;
use crate::{Backend, Device, Error, Launch, Result, lock};

pub(crate) struct Loaded {
    pub code: Code,
    number: usize,
    variants: [Builds; Variant::COUNT],
    cache: Mutex<CachePreference>,
    /// Of a foreign kernel on OpenCL: one for each other set of parameters that were given buffers.
    #[cfg(feature = "opencl")]
    twins: Mutex<Vec<(Vec<bool>, Arc<Self>)>>,
}

impl Loaded {
    pub fn new(code: Code, number: usize) -> Arc<Self> {
        Arc::new(Self {
            code,
            number,
            variants: Default::default(),
            cache: Mutex::new(CachePreference::None),
            #[cfg(feature = "opencl")]
            twins: Mutex::default(),
        })
    }

    pub fn with_register_cap(&self, registers: u32) -> Arc<Self> {
        let capped =
            Self::new(Code { register_cap: Some(registers), ..self.code.clone() }, self.number);
        *lock(&capped.cache) = *lock(&self.cache);
        capped
    }

    /// OpenCL C must know which parameters are pointers, which foreign PTX does not say.
    #[cfg(feature = "opencl")]
    pub fn given_buffers(self: &Arc<Self>, given: Vec<bool>) -> Arc<Self> {
        use super::code::Source::Foreign;
        let Foreign(ptx, index, guess) = &self.code.source else { return self.clone() };
        if *guess == given {
            return self.clone();
        }
        let mut twins = lock(&self.twins);
        if let Some((_, twin)) = twins.iter().find(|(its, _)| *its == given) {
            return twin.clone();
        }
        let source = Foreign(ptx.clone(), *index, given.clone());
        let twin = Self::new(Code { source, ..self.code.clone() }, self.number);
        twins.push((given, twin.clone()));
        twin
    }

    /// Says which kernel an error is about.
    #[cold]
    pub fn blame(&self, error: Error, verb: &str) -> Error {
        let name = &self.code.name;
        error.during(format_args!("cannot {verb} `{name}`")).in_kernel(name)
    }

    /// Fills in the header, and gives the build and the shape for a launch that has threads. One
    /// that `repeats` is worth a proof however small it is.
    #[inline]
    pub fn prepare(
        &self,
        device: &Device,
        launch: Launch,
        arguments: &mut Arguments<'_>,
        repeats: bool,
    ) -> Result<Option<(&Arc<dyn Program>, Shape)>> {
        let code = &self.code;
        let loose = self.limits_before_build(device)?;
        let fits = device.backend() != Backend::Cpu && !code.is_foreign();
        let variant = if fits { Variant::of(&launch, code, arguments) } else { Variant::ANY };
        let builds = &self.variants[variant.number()];
        let suggested = builds.cover_threads.get().copied().unwrap_or(DEFAULT_THREADS);
        let preferred = device.chosen_block_size().unwrap_or(suggested);

        // A build can take seconds, which a launch that is empty or wrong anywhere should not cost.
        let Some(shape) = launch.resolve(code.block, preferred, &loose)? else { return Ok(None) };
        let Shape { shared_bytes, offset, .. } = shape;
        if code.is_foreign() && offset != Dim3::new(0, 0, 0) {
            fail!(InvalidLaunch, "only dx's own kernels know an offset; pass it as an argument");
        }
        let (kernel, single) = (self.number, variant.single.into());
        arguments.set_header(Header {
            claim: 0,
            fault: 0,
            log: 0,
            kernel,
            shared_bytes,
            offset: [offset.x, offset.y, offset.z],
            single,
        });

        let proves = fits && (repeats || Variant::is_worth_proving(&shape));
        let proven = if proves { builds.prove(code, variant, &shape, arguments) } else { 0 };
        let program = self.build(device, Variant { proven, ..variant })?;
        // The first build may suggest another block for `cover`, and so another shape and proof.
        if *builds.cover_threads.get_or_init(|| program.limits().cover_threads) != suggested {
            return self.prepare_again(device, launch, arguments, repeats);
        }
        if program.limits().admit(&shape) {
            return Ok(Some((program, shape)));
        }
        // `cover` may find a smaller block, of which nothing has been proven.
        let program = self.build(device, variant)?;
        Ok(launch.resolve(code.block, preferred, program.limits())?.map(|shape| (program, shape)))
    }

    /// Keeps the recursion out of `prepare`, so that it can be inlined.
    #[cold]
    #[inline(never)]
    fn prepare_again(
        &self,
        device: &Device,
        launch: Launch,
        arguments: &mut Arguments<'_>,
        repeats: bool,
    ) -> Result<Option<(&Arc<dyn Program>, Shape)>> {
        self.prepare(device, launch, arguments, repeats)
    }

    #[inline]
    fn limits_before_build(&self, device: &Device) -> Result<Limits> {
        if self.code.cuda_only && device.backend() != Backend::Cuda {
            fail!(
                Unsupported,
                "it is `cuda_only`, and this queue is on {device}; use a CUDA device"
            );
        }
        Ok(Limits::of(&self.code, || device.info()))
    }

    /// The build that serves any launch.
    pub fn general(&self, device: &Device) -> Result<&Arc<dyn Program>> {
        self.limits_before_build(device)?;
        self.build(device, Variant::ANY)
    }

    #[inline]
    fn build(&self, device: &Device, variant: Variant) -> Result<&Arc<dyn Program>> {
        self.variants[variant.number()].load(variant, |variant| {
            let program = retry_with_empty_pools(|| device.driver().load(&self.code, variant))?;
            match *lock(&self.cache) {
                CachePreference::None => {}
                preference => program.set_cache_preference(preference)?,
            }
            Ok(program.into())
        })
    }

    pub fn set_cache_preference(&self, preference: CachePreference) -> Result<()> {
        *lock(&self.cache) = preference;
        let mut variants = self.variants.iter();
        variants.try_for_each(|builds| builds.each(|it| it.set_cache_preference(preference)))
    }
}
