//! Reads the records that dx-std leaves in statics, and marks and names the crate's kernels.

use std::collections::HashSet;
use std::mem::offset_of;

use dx_abi::{KernelRecord, MAX_SLOTS, RawText, Signature, Slot};

use crate::KernelInfo;
use crate::error::{Error, Result};
use crate::ir::{FuncId, Module, Symbols, Variable};
use crate::kernel::{identifier, parameter};

pub fn run(module: &mut Module) -> Result<()> {
    let symbols = module.symbols();
    let damaged = || Error::Unexpected("a record of dx-std is missing or damaged".to_owned());
    let mut kernels = Vec::new();
    for record in module.variables.iter().filter(|variable| is_record(variable)) {
        kernels.push(kernel(module, &symbols, record).ok_or_else(damaged)?);
    }
    kernels.sort_by(|(_, a), (_, b)| (&a.path, a.line).cmp(&(&b.path, b.line)));
    if let Some([(_, duplicate), _]) =
        kernels.array_windows().find(|[(_, a), (_, b)]| (&a.path, a.line) == (&b.path, b.line))
    {
        let reason = if duplicate.is_open {
            "two of its instances have this name, so a launch could not tell them apart; rename \
             one of the types, or write the closures in different places"
        } else {
            "two kernels have this path and line; rename one, or give it a module"
        };
        return Err(Error::refused(&duplicate.path, reason));
    }

    // The entries are about to be renamed, so nothing may refer to them. Rust code cannot.
    module.variables.retain(|variable| !is_record(variable));
    let entries: HashSet<_> = kernels.iter().map(|(id, _)| &module.functions[*id].name).collect();
    let instructions = module.functions.iter().flat_map(|function| function.instructions());
    let addresses = module.variables.iter().flat_map(|variable| &variable.addresses);
    let mut mentioned = instructions.flat_map(|it| it.symbols()).chain(addresses.map(|it| &it.of));
    if let Some(entry) = mentioned.find(|name| entries.contains(name)) {
        return Err(Error::Unexpected(format!("the address of the kernel `{entry}` is taken")));
    }
    drop(mentioned);

    let mut used = HashSet::new();
    for (index, mut info) in kernels {
        // A readable name shows in profilers.
        info.entry = identifier(&info.path).trim_end_matches('_').to_owned();
        // The `__` keeps it apart from the names of OpenCL C.
        if !info.entry.contains("__")
            || symbols.get(&info.entry).is_some()
            || !used.insert(info.entry.clone())
        {
            info.entry += &format!("__{index}");
        }

        let function = &mut module.functions[index];
        function.symbol = Some(std::mem::replace(&mut function.name, info.entry.as_str().into()));
        function.directives.extend(
            info.block.map(|block| (".reqntid".to_owned(), block.map(|n| n as u64).into())),
        );
        let cap = info.registers.map(|max| (".maxnreg".to_owned(), vec![max.into()]));
        function.directives.extend(cap);
        function.kernel = Some(info);
    }
    Ok(())
}

fn is_record(variable: &Variable) -> bool {
    variable.bytes.starts_with(&KernelRecord::MAGIC)
        && variable.address(offset_of!(KernelRecord, entry) as u64).is_some()
}

/// Decodes a [`KernelRecord`] into the index of its entry and the kernel's description.
fn kernel(module: &Module, symbols: &Symbols, record: &Variable) -> Option<(FuncId, KernelInfo)> {
    let word = |offset: usize| record.word(offset as u64);
    let text = |offset: usize| {
        let len = word(offset + offset_of!(RawText, len)) as usize;
        if len == 0 {
            // An empty text has no storage to point to.
            return Some("");
        }
        let start = record.address((offset + offset_of!(RawText, start)) as u64)?;
        let bytes = &module.variables[symbols.variable(&start.of)?].bytes;
        str::from_utf8(bytes.get(usize::try_from(start.plus).ok()?..)?.get(..len)?).ok()
    };

    let entry = symbols.function(&record.address(offset_of!(KernelRecord, entry) as u64)?.of)?;
    if module.functions[entry].params.len() != 1 || module.functions[entry].blocks.is_empty() {
        return None;
    }
    let block = [0, 8, 16].map(|axis| word(offset_of!(KernelRecord, block) + axis) as usize);
    let registers = word(offset_of!(KernelRecord, registers)) as u32;
    let description = text(offset_of!(KernelRecord, description))?;
    let open_type = text(offset_of!(KernelRecord, open_type))?;
    let info = KernelInfo {
        path: dx_abi::open_path(text(offset_of!(KernelRecord, path))?, open_type).to_string(),
        is_open: !open_type.is_empty(),
        line: word(offset_of!(KernelRecord, line)) as u32,
        cuda_only: word(offset_of!(KernelRecord, cuda_only)) as u32 != 0,
        is_unsafe: word(offset_of!(KernelRecord, is_unsafe)) as u32 != 0,
        needs_flat_launch: word(offset_of!(KernelRecord, needs_flat_launch)) as u32 != 0,
        registers: (registers != 0).then_some(registers),
        block: (block != [0; 3]).then_some(block),
        parameters: description.lines().map(parameter).collect::<Option<_>>()?,
        slots: slots(record)?,
        ..KernelInfo::default()
    };
    Some((entry, info))
}

/// Decodes the [`Signature`] in a kernel's record.
fn slots(record: &Variable) -> Option<Vec<Slot>> {
    let word = |offset: usize| record.word((offset_of!(KernelRecord, signature) + offset) as u64);
    let slot = |index: usize| {
        let start = Signature::SLOTS_OFFSET + index * size_of::<Slot>();
        Slot::from_numbers(
            word(start + offset_of!(Slot, kind)) as u8,
            word(start + offset_of!(Slot, axes)) as u8,
            word(start + offset_of!(Slot, offset)) as u16,
            word(start + offset_of!(Slot, size)) as u32,
        )
    };
    let len = word(Signature::LEN_OFFSET) as usize;
    if len > MAX_SLOTS {
        return None;
    }
    (0..len).map(slot).collect()
}
