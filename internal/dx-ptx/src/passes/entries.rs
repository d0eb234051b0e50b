//! Reads the records that dx-std leaves in statics, and marks and names the crate's kernels.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::ir::{Module, Name, Symbols, Variable};
use crate::kernel::parameter;
use crate::{Facts, KernelInfo, Slot};

/// The functions of dx-std that passes add calls to.
pub struct Support {
    pub fail: Name,
    pub remainder_f32: Name,
    pub remainder_f64: Name,
}

/// Gives nothing if the crate has no kernels.
pub fn run(module: &mut Module, facts: &Facts) -> Result<Option<Support>> {
    let symbols = module.symbols();
    let damaged = || Error::Unexpected("a record of dx-std is missing or damaged".to_owned());
    let mut kernels = Vec::new();
    for record in records(module, b"dxkernel") {
        kernels.push(kernel(module, &symbols, record).ok_or_else(damaged)?);
    }
    kernels.retain(|(_, info)| info.path.split("::").next() == Some(&facts.crate_name));
    kernels.sort_by(|(_, a), (_, b)| (&a.path, a.line).cmp(&(&b.path, b.line)));
    if kernels.is_empty() {
        return Ok(None);
    }
    if let Some([(_, twin), _]) =
        kernels.array_windows().find(|[(_, a), (_, b)]| (&a.path, a.line) == (&b.path, b.line))
    {
        let reason =
            "two kernels have this path and line; rename one, or give it a module".to_owned();
        return Err(Error::Refused {
            kernel: twin.path.clone(),
            function: None,
            place: None,
            reason,
        });
    }

    let record = records(module, b"dxhelper").next().ok_or_else(damaged)?;
    let helper =
        |word: u64| record.address(8 * word).map(|address| address.of.clone()).ok_or_else(damaged);
    let support =
        Support { fail: helper(1)?, remainder_f32: helper(2)?, remainder_f64: helper(3)? };

    let mut used = HashSet::new();
    for (index, mut info) in kernels {
        // A readable name shows in profilers. PoCL also makes a folder of it, so it is kept short.
        let plain = info.path.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
        info.entry = plain.take(96).collect::<String>().trim_end_matches('_').to_owned();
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
        let cap = info.registers.map(|most| (".maxnreg".to_owned(), vec![most.into()]));
        function.directives.extend(cap);
        function.kernel = Some(info);
    }
    Ok(Some(support))
}

fn records<'a>(module: &'a Module, magic: &'a [u8; 8]) -> impl Iterator<Item = &'a Variable> {
    module
        .variables
        .iter()
        .filter(|variable| variable.bytes.starts_with(magic) && variable.address(8).is_some())
}

/// dx-std's `Record`, word by word.
fn kernel(module: &Module, symbols: &Symbols, record: &Variable) -> Option<(usize, KernelInfo)> {
    let word = |index: u64| record.word(8 * index);
    let entry = symbols.function(&record.address(8)?.of).filter(|&i| {
        module.functions[i].params.len() == 1 && !module.functions[i].blocks.is_empty()
    })?;
    let text = |index: u64| {
        // An empty text has no storage to point to.
        let len @ 1.. = word(index + 1) as usize else { return Some("") };
        let start = record.address(8 * index)?;
        let bytes = &module.variables[symbols.variable(&start.of)?].bytes;
        str::from_utf8(bytes.get(usize::try_from(start.plus).ok()?..)?.get(..len)?).ok()
    };
    let slot = |i| {
        let bits = word(14 + i);
        Slot { kind: bits as u16, offset: (bits >> 16) as u16, size: (bits >> 32) as u32 }
    };
    let info = KernelInfo {
        path: text(2)?.to_owned(),
        line: word(4) as u32,
        cuda_only: word(5) as u32 != 0,
        registers: Some((word(5) >> 32) as u32).filter(|&most| most != 0),
        block: (word(6) != 0).then(|| [6, 7, 8].map(|i| word(i) as usize)),
        parameters: text(9)?.lines().map(parameter).collect::<Option<_>>()?,
        is_unsafe: word(11) != 0,
        slots: (0..word(13).min(record.size / 8)).map(slot).collect(),
        ..KernelInfo::default()
    };
    Some((entry, info))
}
