//! How deeply a driver nests a kernel's conditions once it has turned its jumps into `if`s.

use std::collections::HashMap;

use crate::analysis::graph::Graph;
use crate::error::Result;
use crate::ir::{BlockId, Function, Module, Name, TiVec, ti_vec};
use crate::passes::refuse::refusal;

/// llvmpipe's limit of 80, less what its own library and the choices between paths may add.
const MAX_DEPTH: usize = 60;

pub fn refuse_deep(module: &Module, entry: &Function) -> Result<()> {
    let depth = deepest(module, entry, &mut HashMap::new());
    if depth <= MAX_DEPTH {
        return Ok(());
    }
    let reason = format!(
        "its conditions and checks are nested {depth} deep, and Mesa's llvmpipe gives wrong \
         results for such code; use another device, such as PoCL or the CPU backend"
    );
    Err(refusal(entry, entry, None, reason))
}

/// `known` has the answer for each function that has been met. No function is recursive.
fn deepest(module: &Module, function: &Function, known: &mut HashMap<Name, usize>) -> usize {
    if let Some(&depth) = known.get(&function.name) {
        return depth;
    }
    let mut most = 0;
    for (block, depth) in function.blocks.iter().zip(depths(function)) {
        let names = block.body.iter().filter_map(|instruction| instruction.call()?.target.symbol());
        let callees = names.filter_map(|name| module.functions.iter().find(|it| it.name == *name));
        let inner = callees.map(|callee| deepest(module, callee, known)).max();
        most = most.max(depth + inner.unwrap_or(0));
    }
    known.insert(function.name.clone(), most);
    most
}

/// A block lies as deep as its dominator if it always follows that one, and otherwise deeper.
fn depths(function: &Function) -> TiVec<BlockId, usize> {
    let mut graph = Graph::of(function);
    let order = graph.reverse_postorder(BlockId::ENTRY);
    let dominators = graph.reversed().post_dominators(BlockId::ENTRY);
    let end = graph.0.next_key();
    graph.0.iter_mut().filter(|successors| successors.is_empty()).for_each(|last| last.push(end));
    graph.0.push(Vec::new());
    let post_dominators = graph.post_dominators(end);

    let mut depths = ti_vec![0; function.blocks.len()];
    for id in order.into_iter().skip(1) {
        let dominator = dominators[id].unwrap_or(BlockId::ENTRY);
        let choices = graph.0[dominator].len().max(2).next_power_of_two().ilog2() as usize;
        depths[id] =
            depths[dominator] + if post_dominators[dominator] == Some(id) { 0 } else { choices };
    }
    depths
}
