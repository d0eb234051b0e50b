//! What the PTX of each of the canary's kernels must contain.

use anyhow::{Context, Result, ensure};
use dx_llvm::Output;
use dx_ptx::{Compiled, Facts, KernelInfo, demangle};

use super::CRATE;

/// Fails with a list of the rules that the compiler's output breaks.
pub fn judge(Output { ptx, facts, .. }: Output) -> Result<()> {
    let is_refused =
        |name| facts.refusals.iter().any(|it| demangle(&it.function) == format!("{CRATE}::{name}"));
    // Refusing the kernel with a mutable static would hide the rest.
    let lenient = Facts { mutable_statics: Vec::new(), ..facts.clone() };
    let compiled = dx_ptx::compile(&ptx.unwrap_or_default(), &lenient);
    let compiled = compiled.context("dx cannot handle its own test kernels")?;
    let kernel = |name| Kernel::find(&compiled, name);
    let has_one = |name, starts| kernel(name).is_some_and(|it| it.count(starts) == 1);
    let has = |name, starts| kernel(name).is_some_and(|it| it.count(starts) > 0);

    let rules = [
        (
            "copies a barrier into the arms of a branch",
            ["barrier", "inline_barrier"].iter().all(|it| has_one(it, &["bar.", "barrier."])),
        ),
        ("copies a shuffle into the arms of a branch", has_one("shuffle", &["shfl."])),
        (
            "passes a kernel's arguments in another way",
            kernel("arguments").is_some_and(|it| it.reads_arguments_in_place()),
        ),
        (
            "fuses or approximates float arithmetic",
            ["arithmetic_f32", "arithmetic_f64"].iter().all(|name| {
                [&["mul.rn.f"], &["add.rn.f"], &["div.rn.f"]].iter().all(|it| has_one(name, *it))
            }),
        ),
        (
            "hides float `%` from dx",
            kernel("remainder").is_some_and(|it| it.count(&["cvt.rzi.f"]) == 0),
        ),
        ("drops the test of a shift's amount", has("shift", &["setp."])),
        (
            "widens a shift into the sign bit wrongly",
            kernel("top_bit").is_some_and(|it| !it.has_line("mul.wide.s32", "-2147483648")),
        ),
        (
            "ignores that an index may wrap",
            kernel("wrapping_indices")
                .is_some_and(|it| !it.has_line("ld.", "+256]") && !it.has_line("add.s64", " 256;")),
        ),
        (
            "merges loads that are far apart",
            kernel("distant_indices")
                .is_some_and(|it| it.count(&["ld."]) - it.count(&["ld.param"]) == 2),
        ),
        ("hides `#[dx_constant]` from dx", has_one("weight", &["ld.const"])),
        (
            "hides a mutable static from dx",
            facts.mutable_statics.iter().any(|symbol| {
                symbol.contains("GAIN") && kernel("gain").is_some_and(|it| it.ptx.contains("GAIN"))
            }),
        ),
        ("drops an atomic's ordering", has("ordered", &["fence.", "membar."])),
        ("hides fast-math arithmetic from dx", is_refused("loose")),
    ];
    let broken = Vec::from_iter(rules.iter().filter(|(_, holds)| !holds).map(|(fault, _)| *fault));
    ensure!(
        broken.is_empty(),
        "kernels could give wrong results: in dx's test of this compiler, it\n- {}",
        broken.join("\n- ")
    );
    Ok(())
}

struct Kernel<'a> {
    info: &'a KernelInfo,
    ptx: String,
}

impl<'a> Kernel<'a> {
    fn find(compiled: &'a Compiled, name: &str) -> Option<Self> {
        let info = compiled.kernels().find(|kernel| kernel.name() == name)?;
        Some(Self { info, ptx: compiled.kernel_ptx(info) })
    }

    /// How many instructions have an opcode that begins with one of `starts`.
    fn count(&self, starts: &[&str]) -> usize {
        let words = self.ptx.split_whitespace();
        words.filter(|word| starts.iter().any(|start| word.starts_with(start))).count()
    }

    /// Whether the entry's one parameter is the whole parameter buffer, and the last two arguments
    /// are loaded from the offsets of their slots.
    fn reads_arguments_in_place(&self) -> bool {
        let [.., value, out] = self.info.slots[..] else { return false };
        let reads = |offset: u16| {
            let address = format!("+{offset}];");
            self.ptx.lines().any(|line| line.contains("ld.param") && line.ends_with(&address))
        };
        let size = format!("[{}]", out.offset + 8);
        self.ptx.lines().any(|line| line.contains(".param .align 8 .b8") && line.contains(&size))
            && reads(value.offset)
            && reads(out.offset)
    }

    fn has_line(&self, opcode: &str, operand: &str) -> bool {
        self.ptx.lines().any(|line| line.contains(opcode) && line.contains(operand))
    }
}
