//! The call graph: which functions each kernel can call, directly or through an address.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::graph::Graph;
use crate::ir::{
    End, FuncId, Function, Instruction, Module, Symbol, Symbols, TiSlice, TiVec, VarId, ti_vec,
};

pub struct Calls {
    pub symbols: Symbols,
    /// For each function, whether it can return.
    pub returns: TiVec<FuncId, bool>,
    pub kernels: Vec<KernelCalls>,
}

pub struct KernelCalls {
    pub entry: FuncId,
    /// The functions that the kernel can run, in reverse postorder: unless there is recursion, each
    /// comes before its callees.
    pub order: Vec<FuncId>,
    /// The functions that an indirect call of the kernel may reach.
    address_taken: BTreeSet<FuncId>,
}

impl Calls {
    pub fn of(module: &Module) -> Self {
        let symbols = module.symbols();
        let returns =
            |function: &Function| function.blocks.iter().any(|block| block.end == End::Return);
        let returns = module.functions.iter().map(returns).collect();

        let direct = module.functions.iter().map(|function| {
            function
                .instructions()
                .filter_map(|instruction| symbols.function(instruction.call()?.target.symbol()?))
                .collect()
        });
        let direct = Graph(direct.collect());
        let indirect =
            direct.0.keys().filter(|&i| module.functions[i].instructions().any(is_indirect));
        let leads_to_indirect = direct.reversed().reach(indirect);

        let mut calls = Self { symbols, returns, kernels: Vec::new() };
        let mut addresses = HashMap::new();
        for entry in module.kernels() {
            let mut kernel =
                KernelCalls { entry, order: Vec::new(), address_taken: BTreeSet::new() };
            kernel.order = calls.order(module, &kernel);
            // A function that is reached through an address may take further addresses.
            let mut may_grow = leads_to_indirect[entry];
            while may_grow {
                let count_before = kernel.address_taken.len();
                for &id in &kernel.order {
                    let taken = addresses.entry(id).or_insert_with(|| {
                        calls.addresses(module, &module.functions[id], &leads_to_indirect)
                    });
                    kernel.address_taken.extend(taken.iter());
                }
                may_grow = kernel.address_taken.len() > count_before;
                if may_grow {
                    kernel.order = calls.order(module, &kernel);
                }
            }
            calls.kernels.push(kernel);
        }
        calls
    }

    fn order(&self, module: &Module, kernel: &KernelCalls) -> Vec<FuncId> {
        let mut graph = Graph(ti_vec![Vec::new(); module.functions.len()]);
        let (mut pending, mut seen) = (vec![kernel.entry], HashSet::from([kernel.entry]));
        while let Some(i) = pending.pop() {
            let function = &module.functions[i];
            graph.0[i] = function
                .instructions()
                .flat_map(|call| self.targets(module, kernel, function, call))
                .collect();
            pending.extend(graph.0[i].iter().filter(|&&callee| seen.insert(callee)));
        }
        graph.reverse_postorder(kernel.entry)
    }

    /// The functions that an instruction of `caller` may call. For an indirect call, those are the
    /// address-taken functions whose result and parameters have the right sizes.
    pub fn targets(
        &self,
        module: &Module,
        kernel: &KernelCalls,
        caller: &Function,
        instruction: &Instruction,
    ) -> Vec<FuncId> {
        let Some(call) = instruction.call() else { return Vec::new() };
        if let Some(name) = call.target.symbol() {
            return self.symbols.function(name).into_iter().collect();
        }
        let sizes = |function: &Function, result: Option<VarId>, params: &[VarId]| {
            let size = |var: &VarId| function.variables[*var].size;
            (result.as_ref().map(size), params.iter().map(size).collect::<Vec<_>>())
        };
        let wanted = sizes(caller, call.result, &call.args);
        let fits = |callee: &Function| {
            !callee.is_entry && sizes(callee, callee.result, &callee.params) == wanted
        };
        kernel.address_taken.iter().copied().filter(|&i| fits(&module.functions[i])).collect()
    }

    /// The functions whose addresses `function` takes, itself or through statics.
    ///
    /// A panic takes the addresses of formatters, which nothing calls. So an address is left out
    /// if, after taking it, the thread can neither return nor make an indirect call.
    fn addresses(
        &self,
        module: &Module,
        function: &Function,
        leads_to_indirect: &TiSlice<FuncId, bool>,
    ) -> Vec<FuncId> {
        let may_use = |instruction: &Instruction| {
            let callee =
                instruction.call().and_then(|call| self.symbols.function(call.target.symbol()?));
            is_indirect(instruction) || callee.is_some_and(|callee| leads_to_indirect[callee])
        };
        let blocks = function.blocks.iter_enumerated();
        let users =
            blocks.filter(|(_, block)| block.end == End::Return || block.body.iter().any(may_use));
        let matters = Graph::of(function).reversed().reach(users.map(|(id, _)| id));

        let blocks = function.blocks.iter().zip(matters).filter(|(_, matters)| *matters);
        let instructions = blocks
            .flat_map(|(block, _)| &block.body)
            .filter(|instruction| instruction.call().is_none());
        let mut pending: Vec<_> = instructions.flat_map(Instruction::symbols).collect();
        let (mut seen, mut functions) = (HashSet::new(), Vec::new());
        while let Some(name) = pending.pop() {
            match self.symbols.get(name).filter(|&symbol| seen.insert(symbol)) {
                Some(Symbol::Function(i)) => functions.push(i),
                Some(Symbol::Variable(i)) => {
                    pending.extend(module.variables[i].addresses.iter().map(|address| &address.of))
                }
                None => {}
            }
        }
        functions
    }
}

pub fn is_indirect(instruction: &Instruction) -> bool {
    instruction.call().is_some_and(|call| call.target.reg().is_some())
}
