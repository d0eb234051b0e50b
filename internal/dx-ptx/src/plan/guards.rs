//! Choosing a kernel's guards, and the rewrites that each one allows.

use std::mem::offset_of;

use dx_abi::{Header, Kind, Window};

use super::GuardSet;
use super::bounds::Bounds;
use super::carried;
use super::program::{Builder, MAX_CANDIDATE_STEPS, Program};
use super::step::{Step, StepId};
use crate::analysis::graph::can_return;
use crate::analysis::values::{BlockValues, Operation, Operator, Range, Signedness, Values, Width};
use crate::ir::{BlockId, End, Function, InstId, IntOp, Op, Special, TiVec, ti_vec};
use crate::passes::launch::fold_words::fold_words;
use crate::passes::launch::narrow;

/// The guards of one function. Its sites are positions in that function, as it was analysed.
#[derive(Default)]
pub struct Guards {
    pub program: Program,
    /// In the order of the code.
    sites: Vec<Site>,
    /// The bit of the guard that says that a block's width is a multiple of 32.
    whole_warps: Option<usize>,
    /// The bit of each guard that says that some words of the parameter buffer are zero, with the
    /// offsets of those words.
    zeros: Vec<(usize, Vec<usize>)>,
}

/// A rewrite that is valid in any launch where a guard holds. Several sites may share a guard.
struct Site {
    block: BlockId,
    rewrite: Rewrite,
    /// The guard's bit in a [`GuardSet`].
    guard: usize,
}

/// A rewrite that may get a guard.
struct Candidate {
    block: BlockId,
    rewrite: Rewrite,
    /// The step that computes the guard's predicate.
    step: StepId,
}

#[derive(Clone, Copy)]
enum Rewrite {
    /// Replaces the block's branch, whose other side is a panic or a loop's checked copy, with a
    /// jump to this block.
    RemoveCheck(BlockId),
    /// Gives this instruction 32-bit operands, which are within this range.
    Narrow(InstId, Range),
}

impl Guards {
    pub fn of(function: &Function) -> Self {
        let byte_addresses = narrow::byte_addresses(function);
        let values = Values::of(function, |executor, instruction| {
            let is_sum = matches!(instruction.op, Op::Int(IntOp::Add, _));
            if is_sum && !byte_addresses.contains(&instruction.outputs[0]) {
                return None;
            }
            let signed = narrow::limits(instruction, Signedness::Signed)?;
            let unsigned = narrow::limits(instruction, Signedness::Unsigned)?;
            let operands = narrow::operands(instruction).map(|it| executor.operand(it, Width::W64));
            Some((signed, unsigned, operands, matches!(instruction.op, Op::Compare(..))))
        });
        let Some(Values { expressions, blocks, carried }) = values else { return Self::default() };
        // A loop's checked copy counts as a panic does: its guard is a check, and it needs no
        // guards.
        let mut may_return = can_return(function);
        exclude_fallbacks(function, &mut may_return);
        let (mut builder, mut candidates) = (Builder::default(), Vec::new());
        let carried = carried::ranges(&expressions, &carried, &mut builder);
        for (block, values) in blocks.iter_enumerated().filter(|&(id, _)| may_return[id]) {
            let Some(BlockValues { conditions, notes, branch }) = values else { continue };
            if builder.steps.len() > MAX_CANDIDATE_STEPS {
                break;
            }
            let mut bounds = Bounds::new(&expressions, &carried, &mut builder, conditions);
            for &(position, (signed, unsigned, operands, is_comparison)) in notes {
                let values = operands.map(|operand| bounds.of(operand));
                let has_word = values.iter().any(|&it| bounds.builder.is_unknown_word(it));
                let limits = if has_word { unsigned } else { signed };
                let step = bounds.builder.add(Step::Within { limits, values });
                // Arithmetic on an unknown `i32` gains too little to be worth a guard.
                let needs_guard = !matches!(bounds.builder.steps[step], Step::Constant(_));
                let has_unknown = values.iter().any(|&it| bounds.builder.is_unbounded(it));
                if needs_guard && has_unknown && !is_comparison {
                    continue;
                }
                candidates.push(Candidate {
                    block,
                    rewrite: Rewrite::Narrow(position, limits),
                    step,
                });
            }
            if let (&Some(branch), &End::Branch(_, [yes, no])) =
                (branch, &function.blocks[block].end)
            {
                let (target, step) = match (may_return[yes], may_return[no]) {
                    (true, false) => (yes, bounds.of(branch)),
                    (false, true) => {
                        let fails = bounds.of(branch);
                        (no, builder.add(Step::Not(fails)))
                    }
                    _ => continue,
                };
                candidates.push(Candidate { block, rewrite: Rewrite::RemoveCheck(target), step });
            }
        }
        candidates.retain(|candidate| builder.may_hold(candidate.step));

        // There may not be room for all, and a check costs more than a 64-bit instruction does.
        let (checks, narrowings): (Vec<_>, Vec<_>) = candidates
            .iter()
            .partition(|candidate| matches!(candidate.rewrite, Rewrite::RemoveCheck(_)));
        let whole_warps = gains_from_whole_warps(function).then(|| test_width(&mut builder));
        let usually_zero = usually_zero_words(function);
        let are_zero = Vec::from_iter(usually_zero.iter().map(|it| test_zeros(&mut builder, it)));
        let mut guards = Vec::from_iter(whole_warps.iter().chain(&are_zero).copied());
        for &Candidate { step, .. } in checks.into_iter().chain(narrowings) {
            if guards.len() < GuardSet::BITS as usize && !guards.contains(&step) {
                guards.push(step);
            }
        }
        let program = builder.finish(&guards);
        let kept = &guards[..program.guard_count()];
        let bit = |step| kept.iter().position(|&guard| guard == step);
        let site =
            |Candidate { block, rewrite, step }| Some(Site { block, rewrite, guard: bit(step)? });
        let sites = candidates.into_iter().filter_map(site).collect();
        let zeros = are_zero.into_iter().zip(usually_zero);
        let zeros = zeros.filter_map(|(step, words)| Some((bit(step)?, words))).collect();
        let whole_warps = whole_warps.and_then(bit);
        Self { program, sites, whole_warps, zeros }
    }

    /// Whether `holding` shows that a block's width is a multiple of 32.
    pub fn has_whole_warps(&self, holding: GuardSet) -> bool {
        self.whole_warps.is_some_and(|guard| holds(holding, guard))
    }

    /// Makes the rewrites that `holding` allows, in a copy of the function that was analysed.
    pub fn apply(&self, holding: GuardSet, function: &mut Function) {
        // Narrowing adds instructions, so each block is changed from its end.
        for site in self.sites.iter().rev().filter(|site| holds(holding, site.guard)) {
            match site.rewrite {
                Rewrite::RemoveCheck(target) => function.blocks[site.block].end = End::Jump(target),
                Rewrite::Narrow(position, limits) => {
                    narrow::run(function, site.block, position, limits)
                }
            }
        }
        for (_, words) in self.zeros.iter().filter(|(guard, _)| holds(holding, *guard)) {
            fold_words(function, words, 0);
        }
    }
}

fn holds(holding: GuardSet, guard: usize) -> bool {
    holding >> guard & 1 != 0
}

/// The groups of words in the parameter buffer that are zero in most launches, by their offsets.
fn usually_zero_words(function: &Function) -> Vec<Vec<usize>> {
    let Some(kernel) = &function.kernel else { return Vec::new() };
    // Only with no offset is `global_idx / 32` known to be the same in all the lanes of a warp.
    let offset = offset_of!(Header, offset)..offset_of!(Header, offset) + size_of::<[usize; 3]>();
    let launch_offset = kernel.header_reads.iter().copied().filter(|word| offset.contains(word));
    // The window of a `Split2` follows its address.
    let images = kernel.slots.iter().filter(|slot| slot.kind == Kind::Split2);
    let corners = images.flat_map(|slot| {
        [offset_of!(Window, xs), offset_of!(Window, ys)].map(|it| usize::from(slot.offset) + 8 + it)
    });
    let mut groups = vec![Vec::from_iter(launch_offset), Vec::from_iter(corners)];
    groups.retain(|words| !words.is_empty());
    groups
}

/// The predicate that all the words at these offsets are zero.
fn test_zeros(builder: &mut Builder, offsets: &[usize]) -> StepId {
    let mut hull = builder.add(Step::Constant(0));
    for &offset in offsets {
        let word = builder.add(Step::Argument(offset, Width::W64));
        hull = builder.add(Step::Hull(hull, word));
    }
    builder.add(Step::Within { limits: Range::of(0), values: [hull; 2] })
}

/// Whether the kernel asks about its warps, and leaves the size of its blocks to the launch.
fn gains_from_whole_warps(function: &Function) -> bool {
    function.kernel.as_ref().is_some_and(|kernel| kernel.block.is_none())
        && function.instructions().any(|it| matches!(it.op, Op::Ballot | Op::Query(_)))
}

/// The predicate that a block's width is a multiple of 32.
fn test_width(builder: &mut Builder) -> StepId {
    let [width, mask] =
        [Step::Index(Special::BlockDimX), Step::Constant(31)].map(|it| builder.add(it));
    let and = Operation { operator: Operator::And, width: Width::W32 };
    let rest = builder.add(Step::Apply(and, width, mask));
    builder.add(Step::Within { limits: Range::of(0), values: [rest; 2] })
}

/// Clears the entries of the blocks that can be reached only through an [`Op::Fallback`].
fn exclude_fallbacks(function: &Function, is_wanted: &mut TiVec<BlockId, bool>) {
    let mut is_reached: TiVec<BlockId, bool> = ti_vec![false; function.blocks.len()];
    let mut pending = vec![BlockId::ENTRY];
    while let Some(id) = pending.pop() {
        let block = &function.blocks[id];
        if !is_reached[id] && !block.body.iter().any(|it| it.op == Op::Fallback) {
            is_reached[id] = true;
            pending.extend(block.end.targets());
        }
    }
    for (is_wanted, is_reached) in is_wanted.iter_mut().zip(is_reached) {
        *is_wanted &= is_reached;
    }
}
