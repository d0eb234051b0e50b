//! One kernel on one device: choosing the shape and the program for a launch.

use std::sync::{Arc, Mutex};

use dx_abi::Header;
use dx_std::Dim3;

use super::arguments::Arguments;
use super::launch::Launch;
use super::programs::Programs;
use super::specialisation::{are_guards_worthwhile, axes_of, for_kind_of};
use super::splits::{self, SizedParameters};
use crate::driver::code::{Code, Specialisation};
use crate::driver::{Limits, Program, PtxSupport};
use crate::error::fail;
use crate::memory::context::Context;
use crate::memory::pool::retry_with_empty_pools;
use crate::types::cuda::CachePreference;
use crate::types::shape::{DEFAULT_THREADS, Shape};
use crate::{Error, Result, lock};

/// A kernel on one device, with the programs that have been compiled of it.
pub struct Loaded {
    pub code: Code,
    sized: SizedParameters,
    /// The number by which a fault record names the kernel.
    number: usize,
    by_kind: [Programs; Specialisation::KINDS],
    cache: Mutex<CachePreference>,
    /// The copies of a translated foreign kernel, by which of its parameters were given buffers.
    #[cfg(any(dx_cuda, dx_opencl))]
    copies: Mutex<Vec<(Vec<bool>, Arc<Self>)>>,
}

impl Loaded {
    pub fn new(code: Code, number: usize) -> Arc<Self> {
        Arc::new(Self {
            sized: SizedParameters::of(&code),
            code,
            number,
            by_kind: Default::default(),
            cache: Mutex::new(CachePreference::None),
            #[cfg(any(dx_cuda, dx_opencl))]
            copies: Mutex::default(),
        })
    }

    pub fn with_register_cap(&self, registers: u32) -> Arc<Self> {
        let capped =
            Self::new(Code { register_cap: Some(registers), ..self.code.clone() }, self.number);
        *lock(&capped.cache) = *lock(&self.cache);
        capped
    }

    /// The copy of a foreign kernel in which the `given` parameters are pointers. A translation
    /// must know which those are, and foreign PTX does not say.
    #[cfg(any(dx_cuda, dx_opencl))]
    pub fn given_buffers(self: &Arc<Self>, given: Vec<bool>) -> Arc<Self> {
        use crate::driver::code::Source::Foreign;
        let Foreign(ptx, index, guess) = &self.code.source else { return self.clone() };
        if *guess == given {
            return self.clone();
        }
        let mut copies = lock(&self.copies);
        if let Some((_, copy)) = copies.iter().find(|(pointers, _)| *pointers == given) {
            return copy.clone();
        }
        let source = Foreign(ptx.clone(), *index, given.clone());
        let copy = Self::new(Code { source, ..self.code.clone() }, self.number);
        copies.push((given, copy.clone()));
        copy
    }

    /// Says which kernel an error is about.
    #[cold]
    pub fn blame(&self, error: Error, verb: &str) -> Error {
        let name = &self.code.name;
        error.during(format_args!("cannot {verb} `{name}`")).in_kernel(name)
    }

    /// Fills in the header, and gives the program and the shape for a launch that has threads. The
    /// guards of a launch that `repeats` are worth evaluating however small it is.
    #[inline]
    pub fn prepare(
        &self,
        context: &Context,
        launch: Launch,
        arguments: &mut Arguments<'_>,
        repeats: bool,
    ) -> Result<Option<(&Arc<dyn Program>, Shape)>> {
        let code = &self.code;
        let block_size = || context.chosen_block_size().unwrap_or(DEFAULT_THREADS);
        let launch =
            launch.or_sized(|| splits::auto(code, &self.sized, arguments, block_size()))?;
        let specialises = self.is_specialised_on(context);
        let unguarded = if specialises {
            for_kind_of(&launch, code, &self.sized, arguments)
        } else {
            Specialisation::GENERAL
        };
        let programs = &self.by_kind[unguarded.kind_number()];
        let suggested = programs.cover_threads.get().copied().unwrap_or(DEFAULT_THREADS);
        let loose = Limits { cover_threads: suggested, ..self.limits_before_build(context)? };
        let chosen = context.chosen_block_size();

        // A build can take seconds, which a launch that is empty or wrong anywhere should not cost.
        let Some(shape) = launch.resolve(code.block, chosen, &loose)? else {
            return splits::check_empty_launch(&self.sized, arguments).map(|()| None);
        };
        splits::check_flat(code, &shape)?;
        let Shape { shared_bytes, offset, .. } = shape;
        if code.is_foreign() && offset != Dim3::new(0, 0, 0) {
            fail!(InvalidLaunch, "only dx's own kernels know an offset; pass it as an argument");
        }
        let (kernel, single) = (self.number, unguarded.single.into());
        arguments.set_header(Header {
            claim: 0,
            fault: 0,
            log: 0,
            kernel,
            shared_bytes,
            offset: [offset.x, offset.y, offset.z],
            single,
        });

        let evaluates = specialises && (repeats || are_guards_worthwhile(&shape));
        let guards = if evaluates {
            // SAFETY: the header has just been set.
            let (_, parameters) = unsafe { arguments.split() };
            programs.plan.evaluate(code, unguarded, &shape, parameters)
        } else {
            0
        };
        let program = self.build(context, Specialisation { guards, ..unguarded })?;
        // The first program may suggest another block for `cover`, which can change the guards.
        if *programs.cover_threads.get_or_init(|| program.limits().cover_threads) != suggested {
            return self.prepare_again(context, launch, arguments, repeats);
        }
        if program.limits().admit(&shape) {
            return Ok(Some((program, shape)));
        }
        // `cover` may split its blocks, and for that shape no guard has been evaluated.
        let program = self.build(context, unguarded)?;
        Ok(launch.resolve(code.block, chosen, program.limits())?.map(|shape| (program, shape)))
    }

    /// Keeps the recursion out of `prepare`, so that it can be inlined.
    #[cold]
    #[inline(never)]
    fn prepare_again(
        &self,
        context: &Context,
        launch: Launch,
        arguments: &mut Arguments<'_>,
        repeats: bool,
    ) -> Result<Option<(&Arc<dyn Program>, Shape)>> {
        self.prepare(context, launch, arguments, repeats)
    }

    #[inline]
    fn is_specialised_on(&self, context: &Context) -> bool {
        context.capabilities.ptx != PtxSupport::None && !self.code.is_foreign()
    }

    #[inline]
    fn limits_before_build(&self, context: &Context) -> Result<Limits> {
        if self.code.cuda_only && context.capabilities.ptx != PtxSupport::Native {
            fail!(
                Unsupported,
                "it is `cuda_only`, and this queue is on {context}; use a CUDA device"
            );
        }
        Ok(Limits::of(&self.code, || context.driver().info()))
    }

    /// The program that serves any launch.
    pub fn general(&self, context: &Context) -> Result<&Arc<dyn Program>> {
        self.limits_before_build(context)?;
        self.build(context, Specialisation::GENERAL)
    }

    /// The program that serves any launch with as many axes as this one.
    pub fn for_axes_of(&self, context: &Context, launch: &Launch) -> Result<&Arc<dyn Program>> {
        if !self.is_specialised_on(context) {
            return self.general(context);
        }
        self.limits_before_build(context)?;
        let axes = axes_of(launch, &self.code);
        self.build(context, Specialisation { axes, ..Specialisation::GENERAL })
    }

    #[inline]
    fn build(&self, context: &Context, wanted: Specialisation) -> Result<&Arc<dyn Program>> {
        let programs = &self.by_kind[wanted.kind_number()];
        programs.load(wanted, |specialisation| {
            let load = || context.driver().load(&self.code, &programs.plan, specialisation);
            let program = retry_with_empty_pools(load)?;
            match *lock(&self.cache) {
                CachePreference::None => {}
                preference => program.set_cache_preference(preference)?,
            }
            Ok(program.into())
        })
    }

    pub fn set_cache_preference(&self, preference: CachePreference) -> Result<()> {
        *lock(&self.cache) = preference;
        let mut kinds = self.by_kind.iter();
        kinds.try_for_each(|programs| programs.each(|it| it.set_cache_preference(preference)))
    }
}
