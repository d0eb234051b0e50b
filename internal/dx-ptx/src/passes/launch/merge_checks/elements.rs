//! Loading an element's fields together.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::is_global_load;
use crate::analysis::definitions::Definitions;
use crate::ir::{BlockId, Function, Instruction, IntOp, Op, Reg, Space};

/// The code of each block in the region, with loads of fields hoisted.
///
/// If one field of an element of a `&[T]` may be loaded, so may the rest. Each such load therefore
/// moves up to the block of the element's first load, if that block dominates it.
pub fn with_whole_elements(
    function: &Function,
    region: &[BlockId],
) -> HashMap<BlockId, Vec<Instruction>> {
    let definitions = Definitions::of(function);
    let tested = tested(function, &definitions, region);
    let mut bodies = HashMap::<BlockId, Vec<Instruction>>::new();
    // The strict dominators of each block, within the region.
    let mut dominators = HashMap::from([(region[0], BTreeSet::new())]);
    let mut first_loads = HashMap::<Reg, BlockId>::new();
    for &id in region {
        let mut own = dominators[&id].clone();
        for instruction in &function.blocks[id].body {
            let mut home = id;
            if let Some(Element { address, slice }) = element(function, &definitions, instruction)
                && !tested.contains(&slice)
            {
                let first = *first_loads.entry(address).or_insert(id);
                if own.contains(&first) {
                    home = first;
                }
            }
            bodies.entry(home).or_default().push(instruction.clone());
        }
        own.insert(id);
        for &next in function.blocks[id].end.targets() {
            dominators.entry(next).or_insert_with(|| own.clone()).retain(|it| own.contains(it));
        }
    }
    bodies
}

/// The registers that the region's branches are computed from. If a slice's address is among them,
/// a load may be behind a test of its alignment, as `load4` is, and must stay there.
fn tested(function: &Function, definitions: &Definitions<'_>, region: &[BlockId]) -> HashSet<Reg> {
    let mut pending = Vec::from_iter(region.iter().flat_map(|&id| function.blocks[id].end.reads()));
    let mut tested = HashSet::new();
    while let Some(reg) = pending.pop() {
        if tested.insert(reg) {
            let computed = definitions.all(reg).iter().filter(|it| !matches!(it.op, Op::Load(_)));
            pending.extend(computed.flat_map(|it| it.reads()));
        }
    }
    tested
}

/// An element of a `&[T]` parameter.
struct Element {
    address: Reg,
    /// The address of the slice.
    slice: Reg,
}

/// The element that `load` reads part of, if it is one.
fn element(
    function: &Function,
    definitions: &Definitions<'_>,
    load: &Instruction,
) -> Option<Element> {
    let Op::Load(access) = load.op else { return None };
    if !is_global_load(load) {
        return None;
    }
    let address = definitions.only(&load.inputs[0])?;
    let (start, stride) = match (&address.op, &address.inputs[..]) {
        (Op::Int(IntOp::MadLo | IntOp::MadWide, _), [_, stride, start]) => (start, stride.int()?),
        (Op::Int(IntOp::Add, _), [start, offset]) => {
            let offset = definitions.only(offset)?;
            let by = offset.inputs.get(1)?.int()?;
            match offset.op {
                Op::Int(IntOp::Shl, _) if (0..32).contains(&by) => (start, 1 << by),
                Op::Int(IntOp::MulLo | IntOp::MulWide, _) => (start, by),
                _ => return None,
            }
        }
        _ => return None,
    };
    let start = definitions.only(start)?;
    let Op::Load(word) = start.op else { return None };
    let is_argument =
        word.space == Space::Param && start.inputs[0].var() == Some(function.params[0]);
    let slice =
        function.kernel.as_ref()?.slots.iter().find(|it| i64::from(it.offset) == word.offset)?;
    let end = access.offset + (access.ty.bytes() * load.outputs.len() as u64) as i64;
    let is_field = slice.is_read_only()
        && stride == i64::from(slice.size)
        && access.offset >= 0
        && end <= stride;
    let is_only_writer = load.outputs.iter().all(|&reg| definitions.all(reg).len() == 1);
    let [start] = start.outputs[..] else { return None };
    if !is_argument || !is_field || !is_only_writer {
        return None;
    }
    Some(Element { address: load.inputs[0].reg()?, slice: start })
}
