//! The order of the passes, and the one function that runs them.
//!
//! | Variable | Effect |
//! |---|---|
//! | `DX_VERIFY_PASSES=1` | Verifies the IR after every pass, and not only first and last |
//! | `DX_DUMP_PASSES=<folder>` | Writes the PTX there after every pass |

mod dump;
mod pass;

use std::env;

use dump::Dump;
pub use pass::Pass;

use crate::error::{Error, Result};
use crate::ir::Module;
use crate::passes::opencl;
use crate::plan::Guards;
use crate::verify::{Stage, verify};
use crate::{Facts, GuardSet, LaunchKind, Nvidia};

/// The environment variable that names a folder for the PTX after each pass.
pub const DUMP_VARIABLE: &str = "DX_DUMP_PASSES";
/// The environment variable that has the IR verified after every pass, if it is `1`.
pub const VERIFY_VARIABLE: &str = "DX_VERIFY_PASSES";

/// Whether [`VERIFY_VARIABLE`] is on.
pub fn verifies_each_pass() -> bool {
    env::var_os(VERIFY_VARIABLE).is_some_and(|value| value == "1")
}

/// A sequence of passes.
#[derive(Clone, Copy, Debug)]
pub struct Pipeline<'a> {
    /// Its name in dumps.
    pub name: &'a str,
    /// The passes, in the order in which they run.
    pub passes: &'a [Pass],
}

/// What the passes need besides the module.
pub struct Context<'a> {
    facts: Facts,
    kind: LaunchKind,
    /// The guards of the module's one kernel, and those of them that hold.
    guards: Option<(&'a Guards, GuardSet)>,
    /// The device, with [`Nvidia::VOLTA`] for any that is not NVIDIA's.
    gpu: Nvidia,
    /// Whether the launch's blocks are known to be a multiple of 32 wide.
    has_whole_warps: bool,
    /// Whether the caller has another build for blocks whose width is no multiple of 32.
    pub(crate) may_assume_whole_warps: bool,
    pub(crate) outcome: opencl::Outcome,
}

impl Default for Context<'_> {
    fn default() -> Self {
        Self {
            facts: Facts::default(),
            kind: LaunchKind::GENERAL,
            guards: None,
            gpu: Nvidia::VOLTA,
            has_whole_warps: false,
            may_assume_whole_warps: true,
            outcome: opencl::Outcome::default(),
        }
    }
}

impl<'a> Context<'a> {
    /// The context for [`Pass::Specialise`].
    pub fn for_launch(kind: LaunchKind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// The context for [`Pass::ApplyGuards`], which must be the first pass to run: the guards refer
    /// to positions in the module.
    pub(crate) fn for_guards(guards: &'a Guards, holding: GuardSet) -> Self {
        Self { guards: Some((guards, holding)), ..Self::default() }
    }

    /// The context for [`Pipeline::CONVERGE`] and [`Pipeline::FOR_DEVICE`].
    pub fn for_device(gpu: Nvidia, has_whole_warps: bool) -> Self {
        Self { gpu, has_whole_warps, ..Self::default() }
    }

    /// The context for compiling the crate that `facts` describes.
    pub fn for_build(facts: &Facts) -> Self {
        Self { facts: facts.clone(), ..Self::default() }
    }
}

impl Pipeline<'_> {
    /// From LLVM's PTX to dx's, at build time.
    pub const BUILD: Self = Self {
        name: "build",
        passes: &[
            Pass::RefuseDirectives,
            Pass::FindKernels,
            Pass::ReadParamsAsLocal,
            Pass::ReportAborts,
            Pass::AllocateShared,
            Pass::MoveSharedStatics,
            // Its errors name a function, so it must come before inlining.
            Pass::RefuseCalls,
            Pass::Inline,
            Pass::NumberFunctions,
            Pass::EliminateDeadSymbols,
            Pass::PromoteParams,
            Pass::ResolveMarkers,
            Pass::InferAddressSpaces,
            Pass::ExpandLocalAtomics,
            Pass::WidenNegation,
            Pass::KeepNanBits,
            Pass::CombineBitSelects,
            Pass::ForwardConstants,
            Pass::EliminateDeadStores,
            Pass::EliminateDeadCode,
            Pass::AlignBarriers,
            Pass::MoveLargeShared,
            Pass::RefuseStorage,
            Pass::EliminateDeadSymbols,
        ],
    };

    /// From one kernel of another compiler to a dx kernel that can be lowered to OpenCL C.
    pub const FOREIGN: Self = Self {
        name: "foreign",
        passes: &[
            Pass::PackArguments,
            Pass::RefuseInstructions,
            Pass::RefuseCalls,
            Pass::ReadParamsAsLocal,
            Pass::Inline,
            Pass::NumberFunctions,
            Pass::EliminateDeadSymbols,
            Pass::PromoteParams,
            Pass::GuardStaticWrites,
            Pass::ReportTraps,
            Pass::ResolveMarkers,
            Pass::WidenNegation,
            Pass::EliminateDeadCode,
            Pass::AlignBarriers,
            Pass::RefuseStorage,
        ],
    };

    /// For all launches of one kind.
    pub const SPECIALISE: Self = Self { name: "specialise", passes: &[Pass::Specialise] };

    /// For the launches in which some guards hold.
    pub const GUARDS: Self = Self {
        name: "guards",
        passes: &[Pass::ApplyGuards, Pass::EliminateDeadStores, Pass::EliminateDeadCode],
    };

    /// For NVIDIA's GPUs, whose barriers can hold a vote. It comes ahead of [`Self::FOR_DEVICE`],
    /// whose answers it improves.
    pub const CONVERGE: Self = Self { name: "converge", passes: &[Pass::VoteOnGuards] };

    /// For one device, once the guards have removed what they can.
    pub const FOR_DEVICE: Self = Self {
        name: "for-device",
        passes: &[
            Pass::AnswerQueries,
            Pass::FoldBallots,
            // Threads can no longer diverge into code that has gone, such as a loop's checked copy.
            Pass::AlignBarriers,
            Pass::EliminateDeadSymbols,
        ],
    };

    /// What pays only on a GPU. Most of it lets each thread have more loads in flight.
    pub const TUNE_FOR_GPU: Self = Self {
        name: "tune-for-gpu",
        passes: &[
            Pass::HoistArithmetic,
            Pass::ConvertIfs,
            Pass::SeparatePanics,
            Pass::UnrollWalks,
            Pass::ReadAhead,
            Pass::PromoteElements,
            Pass::SinkStores,
            Pass::MergeChecks,
            Pass::UseButterflies,
            Pass::FoldOffsets,
            Pass::MergeSlowPaths,
        ],
    };

    /// The same without the passes that trade registers for loads in flight, which have been
    /// measured only on NVIDIA's GPUs.
    pub const TUNE_FOR_OTHER_GPU: Self = Self {
        name: "tune-for-other-gpu",
        passes: &[
            Pass::HoistArithmetic,
            Pass::ConvertIfs,
            Pass::SinkStores,
            Pass::MergeChecks,
            Pass::FoldOffsets,
        ],
    };

    /// Removes the forms that ptxas miscompiles. It comes last, so that it also covers what the
    /// other passes make, and the files that earlier releases stored.
    pub const AVOID_PTXAS_FAULTS: Self = Self {
        name: "avoid-ptxas-faults",
        passes: &[
            Pass::WidenMinMax,
            Pass::SelectMinMax,
            Pass::WidenSignedShifts,
            Pass::ExpandAbs,
            Pass::ExpandNegations,
            Pass::DisguiseComparisons,
            Pass::HideEqualities,
        ],
    };

    /// For OpenCL C in which each barrier and warp collective stays where it is.
    pub const KEEP_BARRIERS: Self = Self { name: "keep-barriers", passes: &[Pass::FixIrreducible] };

    /// For OpenCL C with native barriers, all of which every work-item must reach.
    pub const NATIVE_BARRIERS: Self =
        Self { name: "native-barriers", passes: &[Pass::FixIrreducible, Pass::LineariseBarriers] };

    /// For OpenCL C with a barrier state machine.
    pub const STATE_MACHINE: Self =
        Self { name: "state-machine", passes: &[Pass::SplitAtBarriers, Pass::FixIrreducible] };

    /// For OpenCL C in which one work-item loops over the threads of a block.
    pub const WORK_ITEM_LOOPS: Self = Self {
        name: "work-item-loops",
        passes: &[Pass::ThreadJumps, Pass::SplitAtBarriers, Pass::Vectorise, Pass::FixIrreducible],
    };

    /// Runs the passes on `module`, which is verified before the first and after the last.
    ///
    /// # Errors
    ///
    /// If a pass refuses the module, if the module breaks an invariant of the IR, or if a dump
    /// cannot be written.
    pub fn run(&self, module: &mut Module, context: &mut Context<'_>) -> Result<()> {
        let subject = match module.kernels().first() {
            Some(&entry) => module.functions[entry].name.to_string(),
            None => "kernels".to_owned(),
        };
        let mut hook = Hook {
            dump: Dump::from_env(&subject, self.name)?,
            verifies_each: verifies_each_pass(),
            stage: Stage::Parsed,
        };
        hook.before_first(module)?;
        for &pass in self.passes {
            pass.apply(module, context)?;
            hook.after(pass, module)?;
        }
        hook.after_last(self.name, module)
    }
}

/// What happens between the passes of one run.
struct Hook {
    dump: Option<Dump>,
    verifies_each: bool,
    stage: Stage,
}

impl Hook {
    fn before_first(&mut self, module: &Module) -> Result<()> {
        if let Some(dump) = &mut self.dump {
            dump.write("input", module)?;
        }
        verify(module, self.stage).map_err(|violation| {
            Error::Invalid(format!(
                "the PTX is invalid {violation}; if that is not your own inline or hand-written \
                 PTX, please report it"
            ))
        })
    }

    fn after(&mut self, pass: Pass, module: &Module) -> Result<()> {
        self.stage = self.stage.max(pass.stage());
        // The dump comes first, so that it shows what the verifier objects to.
        if let Some(dump) = &mut self.dump {
            dump.write(pass.name(), module)?;
        }
        if !self.verifies_each {
            return Ok(());
        }
        verify(module, self.stage).map_err(|violation| {
            Error::Invalid(format!(
                "dx's pass `{}` made invalid PTX {violation}; please report it",
                pass.name()
            ))
        })
    }

    fn after_last(&self, pipeline: &str, module: &Module) -> Result<()> {
        if self.verifies_each {
            return Ok(());
        }
        verify(module, self.stage).map_err(|violation| {
            Error::Invalid(format!(
                "dx's `{pipeline}` passes made invalid PTX {violation}; please report it, with the \
                 pass that `{VERIFY_VARIABLE}=1` names"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Valid until the markers are meant to be resolved.
    fn with_marker() -> Module {
        let text = ".version 7.0 .target sm_70 .address_size 64
            .func f() { .reg .b64 %r; dx.header %r, 0; ret; }";
        crate::parse(text).unwrap()
    }

    #[test]
    fn a_violation_names_the_pass_the_function_and_the_instruction() {
        let mut hook = Hook { dump: None, verifies_each: true, stage: Stage::Parsed };
        assert_eq!(hook.after(Pass::Inline, &with_marker()), Ok(()));
        let message = hook.after(Pass::ResolveMarkers, &with_marker()).unwrap_err().to_string();
        for phrase in ["pass `resolve-markers`", "in `f`", "`dx.header`, instruction 0 of `$B0`"] {
            assert!(message.contains(phrase), "no {phrase:?} in: {message}");
        }
    }

    #[test]
    fn the_last_module_is_always_verified() {
        let mut hook = Hook { dump: None, verifies_each: false, stage: Stage::Parsed };
        assert_eq!(hook.after(Pass::ResolveMarkers, &with_marker()), Ok(()));
        let message = hook.after_last("build", &with_marker()).unwrap_err().to_string();
        assert!(message.contains("`DX_VERIFY_PASSES=1`"), "{message}");
    }
}
