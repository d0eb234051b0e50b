//! The pipeline: one list of named passes, from the linked module to the code generator.
//!
//! Those in `prepare` run before LLVM has optimised anything, while each Rust operation is still
//! one instruction. Those in `legalise` run last, so that nothing undoes them. A legalisation never
//! looks for the pattern that LLVM gets wrong: it rewrites every instruction of a kind, in a way
//! that is always valid, so that the pattern cannot occur.

mod legalise;
mod math_mode;
mod optimise;
mod prepare;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::Path;

use math_mode::Math;
pub use prepare::SHARED_SECTION;

use crate::hazard::Hazard;
use crate::llvm::{Module, TargetMachine};
use crate::sources::Sources;
use crate::{Error, Input, Output, Result, facts, link};

/// A module with the kernels of one kind of [`Math`], and what earlier passes leave for later ones.
pub struct Unit<'a> {
    module: Module<'a>,
    math: Math,
    /// The symbols of their entries.
    kernels: HashSet<String>,
    machine: &'a TargetMachine,
    input: &'a Input,
    /// The hazard that each placeholder function stands for, by its name.
    placeholders: HashMap<String, Hazard>,
    /// The largest alignment that rustc gave to a stack slot.
    stack_alignment: u32,
    report: optimise::Report,
    warnings: BTreeSet<String>,
}

enum Pass {
    Own(fn(&mut Unit<'_>) -> Result<()>),
    /// A pipeline of LLVM's passes, written as for `opt -passes`.
    Llvm(&'static str),
}

const SHARE_ADDRESSES: &str = "function(early-cse<memssa>,adce,loop-mssa(licm),early-cse)";

const PASSES: &[(&str, Pass)] = &[
    ("declare-intrinsics", Pass::Own(prepare::declare_intrinsics)),
    ("report-panics", Pass::Own(prepare::report_panics)),
    ("stub-deallocation", Pass::Own(prepare::stub_deallocation)),
    ("call-exact-arithmetic", Pass::Own(prepare::call_exact_arithmetic)),
    ("use-hardware", Pass::Own(prepare::use_hardware)),
    ("warn-of-libm", Pass::Own(prepare::warn_of_libm)),
    ("approximate-math", Pass::Own(prepare::approximate_math)),
    ("replace-libm", Pass::Own(prepare::replace_libm)),
    ("relax-arithmetic", Pass::Own(prepare::relax_arithmetic)),
    ("internalise", Pass::Own(prepare::internalise)),
    ("drop-unreached", Pass::Llvm("globaldce")),
    ("refuse-shared-initialisers", Pass::Own(prepare::refuse_shared_initialisers)),
    ("simplify-clamps", Pass::Own(prepare::simplify_clamps)),
    ("weight-cold-paths", Pass::Own(prepare::weight_cold_paths)),
    ("limit-size", Pass::Own(prepare::limit_size)),
    ("drop-library-lines", Pass::Own(prepare::drop_library_lines)),
    ("mark-hazards", Pass::Own(prepare::mark_hazards)),
    ("mark-convergent", Pass::Own(prepare::mark_convergent)),
    ("allow-undefined-values", Pass::Own(prepare::allow_undefined_values)),
    ("keep-stores-before-panics", Pass::Own(prepare::keep_stores_before_panics)),
    ("simplify-unrolled-bodies", Pass::Own(prepare::simplify_unrolled_bodies)),
    ("inline-tile-closures", Pass::Own(prepare::inline_tile_closures)),
    ("hide-square-roots", Pass::Own(optimise::hide_square_roots)),
    ("note-stack-alignment", Pass::Own(legalise::note_stack_alignment)),
    // With a back edge for each `continue`, O3 would take the loop for a nest of two.
    ("merge-back-edges", Pass::Llvm("function(loop-simplify)")),
    ("keep-folds-whole", Pass::Own(optimise::keep_folds_whole)),
    ("clear-with-memsets", Pass::Own(optimise::clear_with_memsets)),
    ("inline-pair-functions", Pass::Own(optimise::inline_pair_functions)),
    ("optimise", Pass::Own(optimise::run_o3)),
    ("branch-on-orderings", Pass::Own(optimise::branch_on_orderings)),
    ("merge-exits", Pass::Own(optimise::merge_exits)),
    ("unroll-short-loops", Pass::Own(optimise::unroll_short_loops)),
    // Peeling can leave a loop's exit test at its top, where the counters run one step too far.
    ("rotate-loops", Pass::Llvm("function(loop(loop-rotate),instsimplify,simplifycfg)")),
    ("narrow-casts", Pass::Own(optimise::narrow_casts)),
    ("reveal-counters", Pass::Own(optimise::reveal_counters)),
    ("fill-lazily", Pass::Own(optimise::fill_lazily)),
    ("expand-copies", Pass::Own(optimise::expand_copies)),
    ("version-loops", Pass::Own(optimise::version_loops)),
    ("version-checked-copies", Pass::Own(optimise::version_checked_copies)),
    ("drop-iterator-assumptions", Pass::Own(optimise::drop_iterator_assumptions)),
    // InstCombine would widen the indices again, so it does not run from here on.
    ("simplify-loops", Pass::Llvm("function(simplifycfg,adce,early-cse<memssa>,loop-mssa(licm))")),
    ("convert-branches", Pass::Own(optimise::convert_branches)),
    ("split-constant-offsets", Pass::Own(optimise::split_constant_offsets)),
    ("share-addresses", Pass::Llvm(SHARE_ADDRESSES)),
    ("reduce-strength", Pass::Own(optimise::reduce_strength)),
    ("drop-old-indices", Pass::Llvm("function(adce,simplifycfg)")),
    ("choose-unrolling", Pass::Own(optimise::choose_unrolling)),
    ("unroll", Pass::Own(optimise::unroll)),
    ("simplify-unrolled", Pass::Llvm("function(instsimplify,simplifycfg)")),
    ("split-unrolled-offsets", Pass::Own(optimise::split_unrolled_offsets)),
    ("share-unrolled-addresses", Pass::Llvm(SHARE_ADDRESSES)),
    ("reveal-square-roots", Pass::Own(optimise::reveal_square_roots)),
    ("count-down", Pass::Own(optimise::count_down)),
    ("fold-constants", Pass::Llvm("function(instsimplify,adce,simplifycfg)")),
    ("promote-small-integers", Pass::Own(optimise::promote_small_integers)),
    ("mark-cold-paths", Pass::Own(optimise::mark_cold_paths)),
    ("mark-new-hazards", Pass::Own(prepare::mark_hazards)),
    ("restore-stack-alignment", Pass::Own(legalise::restore_stack_alignment)),
    // An unrolled counter is a multiple of its step, which aligns the accesses to a shared array.
    ("infer-alignment", Pass::Llvm("function(infer-alignment)")),
    ("hide-extended-indices", Pass::Own(legalise::hide_extended_indices)),
    ("vectorise-accesses", Pass::Llvm("function(load-store-vectorizer)")),
    ("split-wide-shifts", Pass::Own(legalise::split_wide_shifts)),
    ("mask-shifts", Pass::Own(legalise::mask_shifts)),
    ("drop-poison-flags", Pass::Own(legalise::drop_poison_flags)),
    ("use-absolute-differences", Pass::Own(legalise::use_absolute_differences)),
    ("widen-boolean-casts", Pass::Own(legalise::widen_boolean_casts)),
    ("expand-round", Pass::Own(legalise::expand_round)),
    ("lower-saturating-casts", Pass::Own(legalise::lower_saturating_casts)),
    ("fence-atomics", Pass::Own(legalise::fence_atomics)),
];

pub fn run(mut module: Module<'_>, input: &Input) -> Result<Output> {
    let mut modes = math_mode::take_marks(&mut module).into_iter();
    let Some((math, kernels)) = modes.next() else {
        return Ok(Output { ptx: None, facts: Default::default(), warnings: Vec::new() });
    };

    // Kernels of different modes may call one function, so each mode gets a copy of the module.
    let others = Vec::from_iter(modes.map(|(math, kernels)| (module.clone(), math, kernels)));
    let mut unit = Unit {
        module,
        math,
        kernels,
        machine: &TargetMachine::new()?,
        input,
        placeholders: HashMap::new(),
        stack_alignment: 1,
        report: Default::default(),
        warnings: BTreeSet::new(),
    };
    unit.run_passes()?;
    for (copy, math, kernels) in others {
        let finished = std::mem::replace(&mut unit.module, copy);
        (unit.math, unit.kernels) = (math, kernels);
        unit.run_passes()?;
        link::merge(&mut unit.module, finished)?;
    }
    unit.finish()
}

impl Unit<'_> {
    fn run_passes(&mut self) -> Result<()> {
        self.dump("00-link")?;
        let (verifies_each, mut is_verified) = (dx_ptx::pipeline::verifies_each_pass(), false);
        for (number, (name, pass)) in (1..).zip(PASSES) {
            match pass {
                Pass::Own(run) => {
                    run(self)?;
                    self.module.erase_discarded();
                    if verifies_each {
                        self.verify(&format!("after {name}"))?;
                    }
                    is_verified = verifies_each;
                }
                Pass::Llvm(pipeline) => {
                    if !std::mem::replace(&mut is_verified, true) {
                        self.verify(&format!("before {name}"))?;
                    }
                    self.machine.run_passes(&mut self.module, pipeline)?;
                }
            }
            self.dump(&format!("{number:02}-{name}"))?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Output> {
        legalise::spell_symbols(&self.module);
        let sources = Sources::new(&self.input.local_crates);
        let loops = std::mem::take(&mut self.report.loops);
        let facts = facts::collect(&self.module, &sources, &self.placeholders, loops);
        legalise::flatten_lines(&self.module, &sources);
        self.verify("before code generation")?;
        let ptx = self.machine.generate_ptx(self.module)?;
        if let Some(folder) = &self.input.dump_folder {
            write(folder, "llvm.ptx", &ptx)?;
        }
        Ok(Output { ptx: Some(ptx), facts, warnings: self.warnings.into_iter().collect() })
    }

    /// LLVM's passes may crash on invalid IR, or compile it to nonsense.
    fn verify(&self, when: &str) -> Result<()> {
        self.module.verify().map_err(|why| Error::Llvm(format!("the IR is invalid {when}: {why}")))
    }

    fn dump(&self, name: &str) -> Result<()> {
        let Some(folder) = &self.input.dump_folder else { return Ok(()) };
        write(folder, &format!("{}-{name}.ll", self.math.dump_prefix()), &self.module.print())
    }
}

fn write(folder: &Path, name: &str, text: &str) -> Result<()> {
    let path = folder.join(name);
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
    written.map_err(|why| Error::File { path, reason: why.to_string() })
}
