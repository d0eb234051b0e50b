//! Initialises an array on the stack only as far as the thread goes on to use it.
//!
//! Rust fills all of `[Vec4::ZERO; MAX]`, where CUDA C++ would leave it undefined. Every line that
//! the fill touches must later be written back from the cache, which can take longer than the
//! kernel's own work. So the fill is made lazy. A high-water mark says how much has been filled,
//! and each loop nest, and each access outside of one, first raises it as far as it can reach.

use std::collections::BTreeMap;
use std::iter::successors;

use super::copies::{insert_loop, power_of_two_in};
use super::versioning::reach::{Access, Reach};
use crate::analysis::address::{Address, Index};
use crate::analysis::{Graph, Loop, LoopId, Loops};
use crate::llvm::{Builder, Function, Instruction, Module, Opcode, Value};

/// A smaller array takes too few cache sectors to matter.
pub const MIN_BYTES: u64 = 128;
/// The most places that raise the mark. Each gets a loop of its own.
const MAX_SITES: usize = 6;
/// The mark counts vectors of this size, which is that of the widest store.
const VECTOR_BYTES: u64 = 16;

/// The metadata on the latch of a loop that raises the mark.
const FILL: &str = "dx.fill";

pub fn is_fill(own: &Loop<'_>) -> bool {
    own.latch().is_some_and(|latch| latch.terminator().has_metadata(FILL))
}

/// A `memset` of a whole stack slot to zero, and the places that use the slot afterwards.
pub struct Fill<'m> {
    memset: Instruction<'m>,
    slot: Instruction<'m>,
    size: u64,
    /// The mark is raised just ahead of each of these instructions.
    sites: Vec<(Instruction<'m>, Extent<'m>)>,
}

/// How many bytes a site may use.
enum Extent<'m> {
    /// The site ends the preheader of a nest.
    Nest(Reach<'m>),
    /// It is the first of a block's accesses with these indices, none of which ends beyond
    /// `offset`.
    Accesses { indices: Vec<Index<'m>>, offset: i64 },
    /// It copies so many bytes to the start of the array.
    Copy(Value<'m>),
}

impl<'m> Fill<'m> {
    /// The fills in a function that can be made lazy.
    pub fn all(module: &'m Module<'m>, function: Function<'m>) -> Vec<Self> {
        let graph = Graph::of(function);
        let loops = Loops::of(&graph);
        let in_order = || graph.blocks.iter().flat_map(|block| block.instructions());
        let mut fills = Vec::new();
        for memset in in_order().filter(|it| it.intrinsic_stem().as_deref() == Some("memset")) {
            let Some((slot, size)) = cleared_slot(module, memset) else { continue };
            let Some(accesses) = accesses_of(slot, memset) else { continue };
            let earlier =
                Vec::from_iter(memset.block().instructions().take_while(|&it| it != memset));
            let follows = |access: &Instruction<'m>| {
                graph.contains(access.block())
                    && graph.dominates(memset.block(), access.block())
                    && !earlier.contains(access)
            };
            if accesses.iter().all(follows) {
                let mut fill = Self { memset, slot, size, sites: Vec::new() };
                let accesses = in_order().filter(|it| accesses.contains(it));
                if fill.add_sites(module, &graph, &loops, accesses).is_some()
                    && fill.sites.len() <= MAX_SITES
                {
                    fills.push(fill);
                }
            }
        }
        fills
    }

    /// `None` if there is no telling how far one of the accesses reaches.
    fn add_sites(
        &mut self,
        module: &'m Module<'m>,
        graph: &Graph<'m>,
        loops: &Loops<'m>,
        accesses: impl Iterator<Item = Instruction<'m>>,
    ) -> Option<()> {
        let mut nests = BTreeMap::<usize, Vec<_>>::new();
        for access in accesses {
            let block = access.block();
            let around = successors(loops.around(block), |&id| loops[id].parent);
            let nest = around.take_while(|&id| !loops[id].contains(self.memset.block())).last();
            let Some(position) = access.address_operand() else {
                if nest.is_some() {
                    return None;
                }
                self.sites.push((access, Extent::Copy(access.operand(2))));
                continue;
            };
            let address = Address::of(module, access.operand(position), |_| true);
            if address.base != self.slot.value() {
                return None;
            }
            let value =
                if access.opcode() == Opcode::Load { access.value() } else { access.operand(0) };
            let size = module.store_size(value.ty());
            match nest {
                Some(LoopId(nest)) => {
                    nests.entry(nest).or_default().push(Access { block, address, size })
                }
                None => self.add_access(
                    access,
                    address.indices,
                    address.offset.checked_add_unsigned(size)?,
                ),
            }
        }
        for (nest, accesses) in nests {
            let nest = &loops[LoopId(nest)];
            let site = nest.preheader?.terminator();
            self.sites
                .push((site, Extent::Nest(Reach::of(module, graph, loops, nest, &accesses)?)));
        }
        Some(())
    }

    /// Adds an access outside of any nest. Those of one block must come in order.
    fn add_access(&mut self, access: Instruction<'m>, indices: Vec<Index<'m>>, end: i64) {
        for (site, extent) in &mut self.sites {
            if let Extent::Accesses { indices: known, offset } = extent
                && site.block() == access.block()
                && *known == indices
            {
                *offset = end.max(*offset);
                return;
            }
        }
        self.sites.push((access, Extent::Accesses { indices, offset: end }));
    }

    /// Leaves the mark in a stack slot of its own, for `mem2reg`.
    pub fn make_lazy(&self, module: &'m Module<'m>) {
        let (_, alignment) = self.slot.stack_slot().expect("it is one");
        self.slot.set_slot_alignment(alignment.max(VECTOR_BYTES as u32));
        let long = self.memset.operand(2).ty();
        let (int, size) = (long.sibling_integer(32), long.constant(self.size));
        let mark = Builder::before(self.slot).stack_slot(int);
        Builder::before(self.memset).store(int.zero(), mark);
        module.discard(self.memset);

        for (site, extent) in &self.sites {
            let builder = Builder::before(*site);
            let end = match extent {
                Extent::Nest(reach) => reach.build(module, &builder, size),
                Extent::Copy(bytes) => *bytes,
                Extent::Accesses { indices, offset } => {
                    let add = |sum, &Index { value, stride }| {
                        let bytes = builder.binary(Opcode::Mul, value, long.constant(stride));
                        builder.binary(Opcode::Add, sum, bytes)
                    };
                    indices.iter().fold(long.signed_constant(*offset), add)
                }
            };
            let end = builder.integer_intrinsic(module, "llvm.umin", builder.freeze(end), size);
            let end = builder.cast(Opcode::Trunc, end, int);
            let end = builder.binary(Opcode::Add, end, int.constant(VECTOR_BYTES - 1));
            let vectors =
                builder.binary(Opcode::LShr, end, int.constant(VECTOR_BYTES.ilog2().into()));
            let filled = builder.load(int, mark);
            builder.store(builder.integer_intrinsic(module, "llvm.umax", filled, vectors), mark);

            if matches!(extent, Extent::Copy(bytes) if power_of_two_in(*bytes) >= VECTOR_BYTES) {
                continue;
            }
            let body = insert_loop(*site, filled, vectors, |builder, index| {
                let index = builder.cast(Opcode::ZExt, index, long);
                let vector = builder.offset(self.slot.value(), index, VECTOR_BYTES);
                builder.store(long.zero(), vector);
                builder.store(long.zero(), builder.offset(vector, long.constant(8), 1));
            });
            body.terminator().set_flag(FILL);
        }
    }
}

/// The stack slot and its size, if the `memset` clears all of one that is worth the trouble.
fn cleared_slot<'m>(
    module: &Module<'_>,
    memset: Instruction<'m>,
) -> Option<(Instruction<'m>, u64)> {
    let slot = memset.operand(0).as_instruction()?;
    let size = module.store_size(slot.stack_slot()?.0);
    // The last operand says whether it is volatile.
    let clears_all =
        [1, 2, 3].map(|it| memset.operand(it).as_number()) == [Some(0), Some(size), Some(0)];
    let suits = (MIN_BYTES..1 << 24).contains(&size) && size.is_multiple_of(VECTOR_BYTES);
    (clears_all && suits).then_some((slot, size))
}

/// The loads from a slot, the stores to it and the copies to its start, if its address has no other
/// use.
fn accesses_of<'m>(slot: Instruction<'m>, memset: Instruction<'m>) -> Option<Vec<Instruction<'m>>> {
    let (mut accesses, mut pointers) = (Vec::new(), vec![slot.value()]);
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users() {
            let user = user.as_instruction()?;
            let is_operand = |position| user.operand(position) == pointer;
            match (user.opcode(), user.intrinsic_stem().as_deref()) {
                _ if user == memset => {}
                (_, Some("lifetime.start" | "lifetime.end")) => {}
                (Opcode::GetElementPtr, _) => pointers.push(user.value()),
                (Opcode::Load, _) => accesses.push(user),
                (Opcode::Store, _) if !is_operand(0) => accesses.push(user),
                (_, Some("memcpy")) if pointer == slot.value() && !is_operand(1) => {
                    accesses.push(user)
                }
                _ => return None,
            }
        }
    }
    Some(accesses)
}
