//! The list of all passes.

use super::Context;
use crate::analysis::calls::Calls;
use crate::analysis::pointers::Spaces;
use crate::error::Result;
use crate::ir::{Function, Module};
use crate::passes::launch::answer_queries::Warps;
use crate::passes::{foreign, launch, lower, opencl, optimise, refuse, workarounds};
use crate::verify::Stage;

macro_rules! passes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A transformation or a check of a whole module.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Pass { $($(#[$doc])* $variant,)* }

        impl Pass {
            /// Every pass.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in errors, dumps and file tests.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

passes! {
    /// Refuses directives on functions, which no known rustc emits.
    RefuseDirectives = "refuse-directives",
    /// Refuses recursion, undefined functions and unknown instructions.
    RefuseCalls = "refuse-calls",
    /// Refuses statics and amounts of memory that a kernel cannot have.
    RefuseStorage = "refuse-storage",

    /// Marks and names the kernels that dx-std's records describe.
    FindKernels = "find-kernels",
    /// Turns traps into reported failures.
    ReportAborts = "report-aborts",
    /// Declares the arrays behind the shared memory markers.
    AllocateShared = "allocate-shared",
    /// Moves `#[address_space(shared)]` statics to shared memory.
    MoveSharedStatics = "move-shared-statics",
    /// Inlines functions, and turns indirect calls into branches.
    Inline = "inline",
    /// Replaces function addresses with numbers.
    NumberFunctions = "number-functions",
    /// Promotes the parameters of inlined calls to registers.
    PromoteParams = "promote-params",
    /// Resolves the markers that need the entry function.
    ResolveMarkers = "resolve-markers",

    /// Drops the functions and variables that no kernel reaches.
    EliminateDeadSymbols = "eliminate-dead-symbols",
    /// Gives generic accesses their state space.
    InferAddressSpaces = "infer-address-spaces",
    /// Rejoins bit selections that LLVM has split across a sum.
    CombineBitSelects = "combine-bit-selects",
    /// Drops stores to the stack that nothing reads.
    EliminateDeadStores = "eliminate-dead-stores",
    /// Drops pure instructions whose results are unused.
    EliminateDeadCode = "eliminate-dead-code",
    /// Uses `bar.sync` where control flow is uniform.
    AlignBarriers = "align-barriers",
    /// Replaces the copy of a register that has just been set to a constant with that constant.
    ForwardConstants = "forward-constants",
    /// Skips branches whose condition is constant on an incoming edge.
    ThreadJumps = "thread-jumps",

    /// Reads a device function's parameter through its address with `ld.local`.
    ReadParamsAsLocal = "read-params-as-local",
    /// Replaces atomics on the stack with plain accesses.
    ExpandLocalAtomics = "expand-local-atomics",
    /// Negates 16-bit values in 32 bits.
    WidenNegation = "widen-negation",
    /// Takes 16-bit minima and maxima in 32 bits.
    WidenMinMax = "widen-min-max",
    /// Spells out signed 32-bit minima and maxima as selections.
    SelectMinMax = "select-min-max",
    /// Does signed 32-bit shifts to the right in 64 bits.
    WidenSignedShifts = "widen-signed-shifts",
    /// Spells out the integer `abs`.
    ExpandAbs = "expand-abs",
    /// Spells out integer negations.
    ExpandNegations = "expand-negations",
    /// Gives a comparison operands of its own where ptxas could mistake it for another.
    DisguiseComparisons = "disguise-comparisons",
    /// Masks both sides of a test for equality with a constant, where the value is also inverted.
    HideEqualities = "hide-equalities",
    /// Changes the sign of a float with integer logic where a NaN's bits can be seen.
    KeepNanBits = "keep-nan-bits",
    /// Moves over 48 KiB of static shared arrays to dynamic shared memory.
    MoveLargeShared = "move-large-shared",
    /// Moves a module's constants to global memory if they do not fit together.
    SpillConstants = "spill-constants",

    /// Replaces a foreign kernel's parameters with dx's parameter buffer.
    PackArguments = "pack-arguments",
    /// Refuses foreign instructions that OpenCL C cannot express.
    RefuseInstructions = "refuse-instructions",
    /// Refuses a foreign kernel's writes to statics, or makes them trap.
    GuardStaticWrites = "guard-static-writes",
    /// Makes a foreign kernel's traps fill the fault record.
    ReportTraps = "report-traps",

    /// Folds what is known of a kind of launch.
    Specialise = "specialise",
    /// Removes the checks and narrows the instructions whose guards hold.
    ApplyGuards = "apply-guards",
    /// Has threads that are together agree on the copy of a versioned loop with a collective.
    VoteOnGuards = "vote-on-guards",
    /// Answers a kernel's queries about the device and about its own threads.
    AnswerQueries = "answer-queries",
    /// Folds the ballots that ask which lanes are present, where all are.
    FoldBallots = "fold-ballots",
    /// Moves float arithmetic up across barriers, to its operands.
    HoistArithmetic = "hoist-arithmetic",
    /// If-conversion of short branches around memory accesses.
    ConvertIfs = "convert-ifs",
    /// Unrolls checked loops that walk a slice in short steps, with the loads first.
    UnrollWalks = "unroll-walks",
    /// Gives a divergent loop its own report of a panic, so that its threads reconverge after it.
    SeparatePanics = "separate-panics",
    /// Moves the loads of an unrolled loop ahead of the checks that stay in it.
    ReadAhead = "read-ahead",
    /// Keeps a thread's own element of a `Split` in a register while a loop updates it.
    PromoteElements = "promote-elements",
    /// Sinks shared stores past the next load's bounds check.
    SinkStores = "sink-stores",
    /// Merges the bounds checks on the indices that a kernel loads first.
    MergeChecks = "merge-checks",
    /// Turns a shuffle from the lane `lane ^ constant` into a butterfly shuffle.
    UseButterflies = "use-butterflies",
    /// Moves constants from shared addresses into the offsets of their accesses.
    FoldOffsets = "fold-offsets",
    /// Gives neighbouring divisions, square roots and cold branches one test for unusual operands.
    MergeSlowPaths = "merge-slow-paths",

    /// Gives each cycle a single entry.
    FixIrreducible = "fix-irreducible",
    /// Has every thread run every barrier and warp collective, if that leaves their meaning as it
    /// is.
    LineariseBarriers = "linearise-barriers",
    /// Makes a kernel return at each barrier and warp collective, and resume there.
    SplitAtBarriers = "split-at-barriers",
    /// Adds a copy of a split kernel that runs a SIMD group of threads on vectors.
    Vectorise = "vectorise",
}

impl Pass {
    /// The pass that has this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|pass| pass.name() == name)
    }

    /// The stage that a module is in once this pass has run, if it was in an earlier one.
    pub(super) fn stage(self) -> Stage {
        match self {
            Self::AllocateShared => Stage::SharedAllocated,
            Self::ResolveMarkers => Stage::Lowered,
            _ => Stage::Parsed,
        }
    }

    pub(super) fn apply(self, module: &mut Module, context: &mut Context<'_>) -> Result<()> {
        let facts = &context.facts;
        match self {
            Self::RefuseDirectives => refuse::directives(module)?,
            Self::RefuseCalls => refuse::calls(module, &facts.refusals)?,
            Self::RefuseStorage => refuse::storage(module, facts)?,

            Self::FindKernels => lower::find_kernels::run(module)?,
            Self::ReportAborts => lower::report_aborts::run(module)?,
            Self::AllocateShared => lower::allocate_shared::run(module)?,
            Self::MoveSharedStatics => lower::move_shared_statics::run(module, facts),
            Self::Inline => lower::inline::run(module, &Calls::of(module))?,
            Self::NumberFunctions => lower::number_functions::run(module),
            Self::PromoteParams => each_function(module, lower::promote_params::run),
            Self::ResolveMarkers => each_function(module, lower::resolve_markers::run),

            Self::EliminateDeadSymbols => optimise::eliminate_dead_symbols::run(module),
            Self::InferAddressSpaces => optimise::infer_address_spaces::run(module, facts),
            Self::CombineBitSelects => each_function(module, optimise::combine_bit_selects::run),
            Self::EliminateDeadStores => each_kernel(module, optimise::eliminate_dead_stores::run),
            Self::EliminateDeadCode => each_function(module, optimise::eliminate_dead_code::run),
            Self::AlignBarriers => each_function(module, optimise::align_barriers::run),
            Self::ForwardConstants => each_function(module, optimise::forward_constants::run),
            Self::ThreadJumps => each_kernel(module, optimise::thread_jumps::run),

            Self::ReadParamsAsLocal => {
                each_function(module, workarounds::read_params_as_local::run)
            }
            Self::ExpandLocalAtomics => {
                each_function(module, workarounds::expand_local_atomics::run)
            }
            Self::WidenNegation => each_function(module, workarounds::widen_negation::run),
            Self::WidenMinMax => each_function(module, workarounds::widen_min_max::run),
            Self::SelectMinMax => each_function(module, workarounds::select_min_max::run),
            Self::WidenSignedShifts => each_function(module, workarounds::widen_signed_shifts::run),
            Self::ExpandNegations => each_function(module, workarounds::expand_negations::run),
            Self::ExpandAbs => each_function(module, workarounds::expand_abs::run),
            Self::DisguiseComparisons => {
                each_function(module, workarounds::disguise_comparisons::run)
            }
            Self::HideEqualities => each_function(module, workarounds::hide_equalities::run),
            Self::KeepNanBits => each_function(module, workarounds::keep_nan_bits::run),
            Self::MoveLargeShared => workarounds::move_large_shared::run(module),
            Self::SpillConstants => workarounds::spill_constants::run(module),

            Self::PackArguments => each_kernel(module, foreign::pack_arguments::run),
            Self::RefuseInstructions => foreign::refuse_instructions::run(module)?,
            Self::GuardStaticWrites => foreign::guard_static_writes::run(module)?,
            Self::ReportTraps => each_kernel(module, foreign::report_traps::run),

            Self::Specialise => module.specialise(context.kind),
            Self::ApplyGuards => {
                if let Some((guards, holding)) = context.guards {
                    each_kernel(module, |kernel| {
                        guards.apply(holding, kernel);
                        kernel.simplify_cfg();
                    });
                }
            }
            Self::VoteOnGuards => each_kernel(module, |kernel| {
                let warps = Warps::of(kernel, context.has_whole_warps);
                launch::vote_on_guards::vote_where_converged(kernel, warps);
            }),
            Self::AnswerQueries => {
                launch::answer_queries::run(module, context.gpu, context.has_whole_warps)?;
            }
            Self::FoldBallots => each_kernel(module, |kernel| {
                launch::fold_ballots::run(kernel, Warps::of(kernel, context.has_whole_warps));
            }),
            Self::SeparatePanics => each_kernel(module, |kernel| {
                launch::separate_panics::run(kernel, Warps::of(kernel, context.has_whole_warps));
            }),
            Self::HoistArithmetic => each_kernel(module, launch::hoist_arithmetic::run),
            Self::ConvertIfs => each_kernel(module, launch::convert_ifs::run),
            Self::UnrollWalks => {
                let spaces = Spaces::of(module);
                each_kernel(module, |kernel| launch::unroll_walks::run(kernel, &spaces));
            }
            Self::ReadAhead => {
                let spaces = Spaces::of(module);
                each_kernel(module, |kernel| launch::read_ahead::run(kernel, &spaces));
            }
            Self::PromoteElements => {
                let spaces = Spaces::of(module);
                each_kernel(module, |kernel| launch::promote_elements::run(kernel, &spaces));
            }
            Self::UseButterflies => each_kernel(module, launch::use_butterflies::run),
            Self::FoldOffsets => each_kernel(module, launch::fold_offsets::run),
            Self::SinkStores => each_kernel(module, launch::sink_stores::run),
            Self::MergeChecks => each_kernel(module, launch::merge_checks::run),
            Self::MergeSlowPaths => {
                each_kernel(module, |kernel| launch::merge_slow_paths::run(kernel, context.gpu));
            }

            Self::FixIrreducible => each_function(module, opencl::fix_irreducible::run),
            Self::LineariseBarriers => {
                let spaces = Spaces::of(module);
                each_kernel(module, |kernel| {
                    context.outcome.linearised = opencl::linearise_barriers::run(
                        kernel,
                        &spaces,
                        context.may_assume_whole_warps,
                    );
                });
            }
            Self::SplitAtBarriers => each_kernel(module, |kernel| {
                context.outcome.resumable = Some(opencl::split_at_barriers::run(kernel));
            }),
            Self::Vectorise => each_kernel(module, |kernel| {
                let opencl::Outcome { resumable, simd, .. } = &mut context.outcome;
                *simd = resumable.as_ref().and_then(|split| opencl::vectorise::run(kernel, split));
            }),
        }
        Ok(())
    }
}

/// Runs `pass` on each function that has a body.
fn each_function(module: &mut Module, pass: impl FnMut(&mut Function)) {
    module.functions.iter_mut().filter(|function| !function.blocks.is_empty()).for_each(pass);
}

fn each_kernel(module: &mut Module, pass: impl FnMut(&mut Function)) {
    module.functions.iter_mut().filter(|function| function.kernel.is_some()).for_each(pass);
}
