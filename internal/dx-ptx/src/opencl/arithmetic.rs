//! Instructions that only compute. Sums and products are unsigned, where C defines overflow.

use super::body::Body;
use super::operands::c_type;
use super::{Compiler, Division, Target};
use crate::analysis::lanes::LANES;
use crate::ir::{Comparison, FloatOp, Instruction, IntOp, Op, Operand, Rounding, Space, Type};
use crate::passes::workarounds::disguise_comparisons::is_mask;

impl Body<'_> {
    pub(super) fn arithmetic(&self, instruction: &Instruction) -> Option<String> {
        let input = |i: usize, ty| self.value(&instruction.inputs[i], ty);
        let (ty, value) = match instruction.op {
            Op::Mov(ty) => (ty.untyped(), input(0, ty.untyped())),
            Op::Select(ty) => {
                let ty = ty.untyped();
                (ty, format!("{} ? {} : {}", input(2, Type::Pred), input(0, ty), input(1, ty)))
            }
            Op::Pack(ty) => {
                let bits = ty.bits() / instruction.inputs.len() as u32;
                let part = |i| {
                    format!(
                        "({}){} << {}",
                        c_type(ty.untyped()),
                        input(i, Type::of_bits(bits)),
                        i as u32 * bits
                    )
                };
                (
                    ty.untyped(),
                    (0..instruction.inputs.len()).map(part).collect::<Vec<_>>().join(" | "),
                )
            }
            Op::Unpack(ty) => {
                let bits = ty.bits() / instruction.outputs.len() as u32;
                let parts = instruction.outputs.iter().zip(0..).map(|(&reg, i)| {
                    self.assign(
                        reg,
                        Type::of_bits(bits),
                        &format!("{} >> {}", input(0, ty.untyped()), i * bits),
                    )
                });
                return Some(parts.collect::<Vec<_>>().join(" "));
            }
            Op::Int(op, ty) if op.sets_carry() || op.reads_carry() => {
                return Some(self.with_carry(instruction, op, ty));
            }
            // NVIDIA's compiler would undo what `passes::workarounds` has done for its ptxas.
            Op::Int(op @ IntOp::AbsoluteDifference, ty) if self.program.target.is_nvidia() => {
                return Some(self.inline_ptx(instruction, &format!("{op}.{ty}"), ty, &[ty; 3]));
            }
            Op::Int(IntOp::Shr, ty @ Type::S64) if self.program.target.is_nvidia() => {
                return Some(self.inline_ptx(instruction, "shr.s64", ty, &[ty, Type::U32]));
            }
            Op::Int(IntOp::Xor, ty @ (Type::B32 | Type::B64))
                if self.program.target.is_nvidia() && is_mask(&instruction.inputs[1]) =>
            {
                return Some(self.inline_ptx(instruction, &format!("xor.{ty}"), ty, &[ty, ty]));
            }
            // NVIDIA's compiler is built on LLVM, whose passes for NVPTX take a narrow index for
            // one that cannot wrap. They cannot see through an extension that is inline PTX.
            Op::Int(op @ (IntOp::MulWide | IntOp::MadWide), ty)
                if self.program.target.is_nvidia() =>
            {
                let wide = Type::integer(2 * ty.bits(), ty.is_signed());
                let mnemonic = format!("{op}.{ty}");
                return Some(self.inline_ptx(instruction, &mnemonic, wide, &[ty, ty, wide]));
            }
            Op::Convert { rounding: None, to, from }
                if self.program.target.is_nvidia()
                    && !from.is_float()
                    && !to.is_float()
                    && to.bits() > from.bits() =>
            {
                let mnemonic = format!("cvt.{to}.{from}");
                return Some(self.inline_ptx(instruction, &mnemonic, to, &[from]));
            }
            // In C it would take three comparisons to saturate as `cvt` does.
            Op::Convert { rounding: Some(Rounding::IntegerZero), to, from }
                if self.program.target == Target::Nvidia && !to.is_float() && to.bits() >= 32 =>
            {
                let mnemonic = format!("cvt.rzi.{to}.{from}");
                return Some(self.inline_ptx(instruction, &mnemonic, to, &[from]));
            }
            // The loops are unrolled and their addresses reduced already. NVIDIA's compiler would
            // do both again if it could follow the counters.
            Op::Int(op @ (IntOp::Add | IntOp::Sub), ty)
                if self.program.target == Target::Nvidia
                    && self.loop_carried[instruction.outputs[0]] =>
            {
                return Some(self.inline_ptx(instruction, &format!("{op}.{ty}"), ty, &[ty, ty]));
            }
            Op::Int(op, ty) => self.integer(instruction, op, ty)?,
            Op::Float(FloatOp::IsInfinite, ty) => {
                (Type::Pred, format!("isinf({}) != 0", input(0, ty)))
            }
            Op::Float(op, ty) => (ty, self.float(instruction, op, |input| self.value(input, ty))?),
            Op::Compare(comparison, ty)
                if self.program.target.is_nvidia()
                    && is_integer_order(comparison, ty)
                    && (ty == Type::S32
                        || instruction.reads().any(|reg| self.loop_carried[reg])) =>
            {
                return Some(self.hidden_comparison(instruction, comparison, ty));
            }
            Op::Compare(comparison, ty) => {
                (Type::Pred, compare(comparison, ty, &input(0, ty), &input(1, ty)))
            }
            Op::Convert { rounding, to, from } => {
                (to, convert(rounding, to, from, &input(0, from), self.program.target))
            }
            Op::FromHalf if self.program.target == Target::Nvidia => {
                return Some(self.inline_ptx(instruction, "cvt.f32.f16", Type::B32, &[Type::B16]));
            }
            Op::ToHalf if self.program.target == Target::Nvidia => {
                return Some(self.inline_ptx(
                    instruction,
                    "cvt.rn.f16.f32",
                    Type::B16,
                    &[Type::B32],
                ));
            }
            Op::FromHalf => (Type::F32, format!("dx_from_half({})", input(0, Type::B16))),
            Op::ToHalf => (Type::B16, format!("dx_to_half({})", input(0, Type::F32))),
            Op::IsLocal => (Type::Pred, format!("DX_IS(DX_PRIVATE, {})", input(0, Type::B64))),
            Op::ToGeneric(space) => (Type::B64, self.tag(space, &input(0, Type::B64))),
            Op::FromGeneric(space) => (Type::B64, self.untag(space, &input(0, Type::B64))),
            _ => return None,
        };
        Some(self.assign(instruction.outputs[0], ty, &value))
    }

    fn integer(&self, instruction: &Instruction, op: IntOp, ty: Type) -> Option<(Type, String)> {
        use IntOp::*;
        let input = |i: usize, ty| {
            instruction.inputs.get(i).map(|input| self.value(input, ty)).unwrap_or_default()
        };
        // C would promote a `ushort` to `int`, whose products overflow.
        let unsigned = |i| {
            if ty.bits() == 16 {
                format!("(uint){}", input(i, Type::U16))
            } else {
                input(i, ty.untyped())
            }
        };
        let (a, b) = (unsigned(0), unsigned(1));
        let (x, y) = (input(0, ty), input(1, ty));
        let count = |i| input(i, Type::U32);
        let (bits, sign) = (ty.bits().max(32), if ty.is_signed() { 's' } else { 'u' });
        let wide = Type::integer(2 * ty.bits(), ty.is_signed());
        let product = format!("({})(({1}){x} * ({1}){y})", c_type(wide.untyped()), c_type(wide));
        let high = if ty.bits() == 64 {
            format!("(ulong)mul_hi({x}, {y})")
        } else {
            format!("({product} >> {})", ty.bits())
        };
        let pair = format!("((ulong){b} << 32 | {a})");
        let in_range = instruction
            .inputs
            .get(1)
            .and_then(Operand::int)
            .is_some_and(|n| (0..bits.into()).contains(&n));
        let value = match op {
            Add if self.may_overflow_an_offset(instruction) => format!("{a} + ({b} | ids->zero)"),
            Shl if self.may_overflow_an_offset(instruction) => format!("({a} | ids->zero) << {b}"),
            Add => format!("{a} + {b}"),
            Sub => format!("{a} - {b}"),
            // Intel's compiler takes `-x` to be negative only for a positive `x`.
            Neg if self.program.options.compiler == Compiler::IntelCpu => {
                format!("ids->zero - {a}")
            }
            Neg => format!("-{a}"),
            Abs => format!("{x} < 0 ? -{a} : {a}"),
            Min => format!("{x} < {y} ? {a} : {b}"),
            Max => format!("{x} > {y} ? {a} : {b}"),
            AbsoluteDifference => format!("({x} < {y} ? {b} - {a} : {a} - {b}) + {}", unsigned(2)),
            MulLo => format!("{a} * {b}"),
            MadLo => format!("{a} * {b} + {}", unsigned(2)),
            // Intel's compiler for GPUs crashes on a 16-bit product that it sees tested for
            // overflow.
            MulHi if ty == Type::U16 && self.program.target == Target::Gpu => {
                format!("({product} + ids->zero) >> 16")
            }
            MulHi => high,
            MadHi => format!("{high} + {}", unsigned(2)),
            MulWide => return Some((wide, product)),
            MadWide => return Some((wide, format!("{product} + {}", input(2, wide.untyped())))),
            // Rust has checked, but LLVM may divide ahead of the check, and a CPU would fault.
            Div if ty.is_signed() => format!("{y} == 0 || {y} == -1 ? -{a} : {x} / {y}"),
            Rem if ty.is_signed() => format!("{y} == 0 || {y} == -1 ? 0 : {x} % {y}"),
            Div => format!("{b} == 0 ? 0 : {a} / {b}"),
            Rem => format!("{b} == 0 ? 0 : {a} % {b}"),
            And => format!("{a} & {b}"),
            Or => format!("{a} | {b}"),
            Xor => format!("{a} ^ {b}"),
            Not if ty == Type::Pred => format!("!{a}"),
            Not => format!("~{a}"),
            Shl if in_range => format!("{a} << {}", count(1)),
            Shr if in_range => format!("{} >> {}", self.hidden(&x, ty), count(1)),
            Shl => format!("dx_shl{bits}({a}, {})", count(1)),
            Shr => format!("dx_shr_{sign}{bits}({}, {})", self.hidden(&x, ty), count(1)),
            FunnelLeftWrap => format!("{pair} << ({} & 31) >> 32", count(2)),
            FunnelLeftClamp => format!("{pair} << min({}, 32u) >> 32", count(2)),
            FunnelRightWrap => format!("{pair} >> ({} & 31)", count(2)),
            FunnelRightClamp => format!("{pair} >> min({}, 32u)", count(2)),
            FunnelRightBytes => format!("{pair} >> 8 * ({} & 3)", count(2)),
            CountOnes => return Some((Type::U32, format!("popcount({a})"))),
            LeadingZeros => return Some((Type::U32, format!("clz({a})"))),
            Reverse => format!("dx_brev{bits}({a})"),
            Extract => {
                format!("dx_bfe_{sign}{bits}({}, {}, {})", self.hidden(&x, ty), count(1), count(2))
            }
            Insert => format!("dx_bfi{bits}({a}, {b}, {}, {})", count(2), count(3)),
            Permute => format!("dx_prmt({a}, {b}, {})", count(2)),
            AddSetCarry | AddCarry | AddCarrySetCarry | SubSetCarry | SubCarry
            | SubCarrySetCarry => return None,
        };
        Some((ty, value))
    }

    /// LLVM's `constraint-elimination` reads `(x + c) << k` as a multiple of `x` plus an offset,
    /// and draws wrong conclusions if that is `i64::MIN` (llvm-project#218569). That takes a large
    /// `c` or a large `k`, so those are hidden from it.
    fn may_overflow_an_offset(&self, instruction: &Instruction) -> bool {
        let constant = instruction.inputs.get(1).and_then(Operand::int);
        let is_large = match instruction.op {
            Op::Int(IntOp::Add, ty) if ty.bits() == 64 => constant.is_some_and(|c| c <= -(1 << 31)),
            Op::Int(IntOp::Shl, ty) if ty.bits() == 64 => matches!(constant, Some(33..64)),
            _ => false,
        };
        is_large && !self.program.target.is_nvidia()
    }

    /// Combines a signed value, or a vector of them, with a zero that [`Compiler::IntelCpu`] cannot
    /// see, so that it does not recognise a negation.
    pub(super) fn hidden(&self, value: &str, ty: Type) -> String {
        if self.program.options.compiler == Compiler::IntelCpu && ty.is_signed() {
            return format!("({value} | ({})ids->zero)", c_type(ty));
        }
        value.to_owned()
    }

    /// NVIDIA's compiler miscounts a loop that compares its counter with its own start, as an
    /// overflow check does, and runs it once. And it turns a selection back into the signed
    /// minimum that `select_min_max` has removed. It cannot reason about what comes out of an
    /// `asm`.
    fn hidden_comparison(
        &self,
        instruction: &Instruction,
        comparison: Comparison,
        ty: Type,
    ) -> String {
        let (bits, class) = (ty.untyped(), register_class(ty));
        let hide = |name: &str, input: &Operand| match (self.value(input, bits), input) {
            (value, Operand::Reg(_)) => format!(
                "asm(\"mov.{bits} %0, %1;\" : \"={class}\"({name}) : \"{class}\"({value}));"
            ),
            (value, _) => format!("{name} = {value};"),
        };
        let (a, b) = (hide("a", &instruction.inputs[0]), hide("b", &instruction.inputs[1]));
        let result =
            self.assign(instruction.outputs[0], Type::Pred, &compare(comparison, ty, "a", "b"));
        format!("{{ {} a, b; {a} {b} {result} }}", c_type(ty))
    }

    /// An instruction on the bits of values of these types, as inline PTX for NVIDIA's driver.
    fn inline_ptx(
        &self,
        instruction: &Instruction,
        mnemonic: &str,
        result: Type,
        inputs: &[Type],
    ) -> String {
        let (mut operands, mut bindings) = (String::new(), Vec::new());
        for (number, (input, &ty)) in (1..).zip(instruction.inputs.iter().zip(inputs)) {
            // PTX has no 8-bit registers.
            let bits = Type::of_bits(ty.bits().max(16));
            let value = self.value(input, ty.untyped());
            operands += &format!(", %{number}");
            bindings.push(format!("\"{}\"(({}){value})", register_class(bits), c_type(bits)));
        }
        let (ty, class, bindings) = (c_type(result), register_class(result), bindings.join(", "));
        let assembly = format!("asm(\"{mnemonic} %0{operands};\" : \"={class}\"(a) : {bindings});");
        format!("{{ {ty} a; {assembly} {} }}", self.assign(instruction.outputs[0], result, "a"))
    }

    fn with_carry(&self, instruction: &Instruction, op: IntOp, ty: Type) -> String {
        let ty = ty.untyped();
        let [a, b] = [0, 1].map(|i| self.value(&instruction.inputs[i], ty));
        let adds = matches!(op, IntOp::AddSetCarry | IntOp::AddCarry | IntOp::AddCarrySetCarry);
        let (sign, wrapped) = if adds { ('+', '<') } else { ('-', '>') };
        let carried = if op.reads_carry() { "carry" } else { "0" };
        let set = if op.sets_carry() {
            format!(" carry = (part {wrapped} a) | (all {wrapped} part);")
        } else {
            String::new()
        };
        let result = self.assign(instruction.outputs[0], ty, "all");
        format!(
            "{{ {} a = {a}, part = a {sign} {b}, all = part {sign} {carried};{set} {result} }}",
            c_type(ty)
        )
    }

    /// The generic address for one in `space`. Intel's GPUs set the top bits of a private pointer.
    fn tag(&self, space: Space, address: &str) -> String {
        match space {
            Space::Shared => format!("{address} + DX_SHARED"),
            Space::Local if self.program.target == Target::Gpu => {
                format!("DX_TAG_PRIVATE({address})")
            }
            Space::Local => format!("{address} + DX_PRIVATE"),
            _ => address.to_owned(),
        }
    }

    pub(super) fn untag(&self, space: Space, address: &str) -> String {
        match space {
            Space::Shared => format!("({address} - DX_SHARED)"),
            Space::Local if self.program.target == Target::Gpu => {
                format!("DX_UNTAG_PRIVATE({address})")
            }
            Space::Local => format!("({address} - DX_PRIVATE)"),
            _ => address.to_owned(),
        }
    }

    /// The expression for a float operation, on scalars or vectors. `value` spells an input.
    pub(super) fn float(
        &self,
        instruction: &Instruction,
        op: FloatOp,
        value: impl Fn(&Operand) -> String,
    ) -> Option<String> {
        use FloatOp::*;
        let [a, b, c] =
            [0, 1, 2].map(|i| instruction.inputs.get(i).map(&value).unwrap_or_default());
        let is_corrected = instruction.op == Op::Float(op, Type::F32)
            && self.program.options.division != Division::Native;
        let is_nvidia_single =
            instruction.op == Op::Float(op, Type::F32) && self.program.target == Target::Nvidia;
        let lanes = if self.is_vector(instruction) { LANES.to_string() } else { String::new() };
        Some(match op {
            Div if is_corrected => format!("dx_divide{lanes}({a}, {b})"),
            Recip if is_corrected => format!("dx_divide{lanes}((float{lanes})1, {a})"),
            Sqrt if is_corrected => format!("dx_sqrt{lanes}({a})"),
            Add => format!("{a} + {b}"),
            Sub => format!("{a} - {b}"),
            Mul => format!("{a} * {b}"),
            Div => format!("{a} / {b}"),
            Recip => format!("1 / {a}"),
            Fma => format!("fma({a}, {b}, {c})"),
            Sqrt => format!("sqrt({a})"),
            Neg => format!("-{a}"),
            Abs => format!("fabs({a})"),
            CopySign => format!("copysign({b}, {a})"),
            Min if self.program.target == Target::Nvidia => format!("fmin({a}, {b})"),
            Max if self.program.target == Target::Nvidia => format!("fmax({a}, {b})"),
            // Elsewhere `fmin` may return a signalling NaN, or either of two zeros.
            Min => format!("{b} < {a} || {a} != {a} || ({b} == {a} && signbit({b})) ? {b} : {a}"),
            Max => format!("{b} > {a} || {a} != {a} || ({b} == {a} && signbit({a})) ? {b} : {a}"),
            // `merge_slow_paths` relies on the very bits of these.
            FastRecipFtz if is_nvidia_single => format!("dx_rcp_approx({a})"),
            FastRsqrtFtz if is_nvidia_single => format!("dx_rsqrt_approx({a})"),
            FastDiv | FastDivFtz => format!("DX_FAST_DIVIDE({a}, {b})"),
            FastRecip | FastRecipFtz => format!("DX_FAST_RECIP({a})"),
            FastSqrt | FastSqrtFtz => format!("DX_FAST(sqrt)({a})"),
            FastRsqrt | FastRsqrtFtz => format!("DX_FAST(rsqrt)({a})"),
            FastSin | FastSinFtz => format!("DX_FAST(sin)({a})"),
            FastCos | FastCosFtz => format!("DX_FAST(cos)({a})"),
            FastExp2 | FastExp2Ftz => format!("DX_FAST(exp2)({a})"),
            FastLog2 | FastLog2Ftz => format!("DX_FAST(log2)({a})"),
            IsInfinite => return None,
        })
    }
}

/// The constraint of inline PTX for an integer of 16 bits or more.
pub fn register_class(ty: Type) -> &'static str {
    match ty.bits() {
        ..32 => "h",
        32 => "r",
        _ => "l",
    }
}

fn is_integer_order(comparison: Comparison, ty: Type) -> bool {
    !ty.is_float() && ty.bits() >= 16 && !matches!(comparison, Comparison::Eq | Comparison::Ne)
}

pub fn compare(comparison: Comparison, ty: Type, a: &str, b: &str) -> String {
    use Comparison::*;
    match comparison {
        Eq => format!("{a} == {b}"),
        Ne if ty.is_float() => format!("{a} < {b} || {a} > {b}"),
        Ne | Neu => format!("{a} != {b}"),
        Lt => format!("{a} < {b}"),
        Le => format!("{a} <= {b}"),
        Gt => format!("{a} > {b}"),
        Ge => format!("{a} >= {b}"),
        Equ => format!("!({a} < {b} || {a} > {b})"),
        Ltu => format!("!({a} >= {b})"),
        Leu => format!("!({a} > {b})"),
        Gtu => format!("!({a} <= {b})"),
        Geu => format!("!({a} < {b})"),
        Numbers => format!("{a} == {a} && {b} == {b}"),
        Nan => format!("{a} != {a} || {b} != {b}"),
    }
}

fn convert(
    rounding: Option<Rounding>,
    to: Type,
    from: Type,
    value: &str,
    target: Target,
) -> String {
    let function = match rounding {
        None | Some(Rounding::Nearest) => return format!("({}){value}", c_type(to)),
        Some(Rounding::IntegerZero) if !to.is_float() => "",
        Some(Rounding::IntegerZero) => "trunc",
        Some(Rounding::IntegerNearest) => "rint",
        Some(Rounding::IntegerDown) => "floor",
        Some(Rounding::IntegerUp) => "ceil",
    };
    let rounded = match (target, from) {
        _ if function.is_empty() => format!("({value})"),
        // PoCL's own functions go wrong when their argument is a constant infinity.
        (Target::Cpu, Type::F32) => format!("__builtin_{function}f({value})"),
        (Target::Cpu, _) => format!("__builtin_{function}({value})"),
        _ => format!("{function}({value})"),
    };
    if to.is_float() {
        return rounded;
    }
    // PTX saturates, where a C cast is undefined. The limits are powers of two, so exact.
    let (bits, suffix) = (to.bits(), if from == Type::F32 { "f" } else { "" });
    let (ty, top) = (c_type(to), 1u64 << (bits - 1));
    let nan = if from == Type::F64 || bits == 64 { top } else { 0 };
    let (high, max, low, min) = if to.is_signed() {
        (format!("0x1p{}{suffix}", bits - 1), top - 1, format!("-0x1p{}{suffix}", bits - 1), top)
    } else {
        (format!("0x1p{bits}{suffix}"), u64::MAX >> (64 - bits), "0".to_owned(), 0)
    };
    format!(
        "{rounded} >= {high} ? ({ty}){max:#x}UL : {rounded} <= {low} ? ({ty}){min:#x}UL : \
         {value} != {value} ? ({ty}){nan:#x}UL : ({ty}){rounded}"
    )
}
