//! What an instruction does.
//!
//! A new instruction needs its spelling in this file, its operands in `verify` and a lowering in
//! `opencl`. The exhaustive matches point to the rest.

use std::sync::Arc;

use super::native::{Native, Query};
use super::types::{Space, Type, spelled};

/// An operation. Where its operands are not one output and the inputs of its PTX instruction, the
/// comment gives them as `outputs = inputs`.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Mov(Type),
    /// `value = parts`, with the lowest part first.
    Pack(Type),
    /// `parts = value`.
    Unpack(Type),
    Int(IntOp, Type),
    Float(FloatOp, Type),
    Compare(Comparison, Type),
    /// `value = if_true, if_false, predicate`.
    Select(Type),
    Convert {
        rounding: Option<Rounding>,
        to: Type,
        from: Type,
    },
    /// From the bits of an `f16` to an `f32`.
    FromHalf,
    /// From an `f32` to the bits of the nearest `f16`.
    ToHalf,
    ToGeneric(Space),
    FromGeneric(Space),
    /// Whether a generic address leads to the stack.
    IsLocal,
    /// `values = address`.
    Load(Access),
    /// `() = address, values`.
    Store(Access),
    /// `old_value = address, operands`.
    Atomic(AtomicOp, Access),
    Fence(FenceKind, Scope),
    /// `aligned` promises that all live threads meet at this very instruction.
    Barrier {
        aligned: bool,
    },
    /// `() = mask`.
    WarpBarrier,
    /// `word = word, source_lane, mask`.
    Shuffle,
    /// `word = word, bits, mask`: a shuffle from the lane that differs in those bits.
    Butterfly,
    /// `lanes = predicate, mask`.
    Ballot,
    /// `lanes = ()`. Where warps are emulated, it waits until no other lane can run.
    ActiveLanes,
    /// `any = predicate`: whether it holds in any of the threads, all of which must run this very
    /// instruction. Only the passes of a launch make it.
    Vote(Voters),
    /// Moves values into or out of vector registers. Only the vectoriser makes it.
    Simd(SimdOp, Type),
    /// `() = function, result, arguments`. The result is there only if the function `returns`. It
    /// and the arguments are `.param` variables.
    Call {
        returns: bool,
    },
    NoUnroll,
    /// Starts code that runs when a guard fails, such as the checked copy of a loop. It is a
    /// comment in the PTX.
    Fallback,
    /// Starts an arm of a branch that only unusual floats take. It is a comment in the PTX.
    Cold,
    Marker(Marker),
    Native(Native),
    Query(Query),
    /// An instruction that dx passes on to CUDA as text. Its outputs are among its inputs too.
    Unknown(Arc<[Piece]>),
}

/// Part of the text of an [`Op::Unknown`].
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    /// The next input.
    Input,
}

/// How a load, store or atomic accesses memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Access {
    pub space: Space,
    pub ty: Type,
    /// Bytes to add to the address.
    pub offset: i64,
    pub order: Option<Order>,
    pub scope: Option<Scope>,
    /// Nothing writes the memory during the launch, so the load is `ld.global.nc`.
    pub read_only: bool,
}

impl Access {
    pub fn plain(space: Space, ty: Type, offset: i64) -> Self {
        Self { space, ty, offset, order: None, scope: None, read_only: false }
    }
}

impl Op {
    pub fn access(&self) -> Option<&Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(_, access) => Some(access),
            _ => None,
        }
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(_, access) => Some(access),
            _ => None,
        }
    }

    pub fn is_warp_collective(&self) -> bool {
        matches!(
            self,
            Self::WarpBarrier | Self::Shuffle | Self::Butterfly | Self::Ballot | Self::ActiveLanes
        )
    }

    /// Whether it reads or sets the carry flag, which no operand shows.
    pub fn uses_carry(&self) -> bool {
        matches!(self, Self::Int(op, _) if op.sets_carry() || op.reads_carry())
    }

    pub fn is_barrier(&self) -> bool {
        matches!(self, Self::Barrier { .. } | Self::Vote(Voters::Block))
    }

    /// Whether it waits for other threads: a barrier or a warp collective.
    pub fn is_collective(&self) -> bool {
        self.is_barrier() || self.is_warp_collective()
    }

    /// Whether it has no side effects, and so may be removed when nothing reads its outputs.
    pub fn is_pure(&self) -> bool {
        use Op::*;
        match self {
            Int(op, _) => !op.sets_carry(),
            Load(access) => access.order.is_none(),
            Native(native) => native.is_shortcut(),
            Mov(_) | Pack(_) | Unpack(_) | Float(..) | Compare(..) | Select(_) | Convert { .. } => {
                true
            }
            FromHalf | ToHalf | ToGeneric(_) | FromGeneric(_) | IsLocal | Simd(..) => true,
            Store(_) | Atomic(..) | Fence(..) | Barrier { .. } => false,
            WarpBarrier | Shuffle | Butterfly | Ballot | ActiveLanes | Vote(_) => false,
            Call { .. } | NoUnroll | Fallback | Cold | Marker(_) | Query(_) | Unknown(_) => false,
        }
    }
}

spelled! {
    IntOp {
        Add = "add", Sub = "sub", Div = "div", Rem = "rem", Abs = "abs", Neg = "neg",
        Min = "min", Max = "max",
        /// `|a - b| + c`.
        AbsoluteDifference = "sad",
        MulLo = "mul.lo", MulHi = "mul.hi", MulWide = "mul.wide",
        MadLo = "mad.lo", MadHi = "mad.hi", MadWide = "mad.wide",
        AddSetCarry = "add.cc", AddCarry = "addc", AddCarrySetCarry = "addc.cc",
        SubSetCarry = "sub.cc", SubCarry = "subc", SubCarrySetCarry = "subc.cc",
        And = "and", Or = "or", Xor = "xor", Not = "not", Shl = "shl", Shr = "shr",
        FunnelLeftWrap = "shf.l.wrap", FunnelLeftClamp = "shf.l.clamp",
        FunnelRightWrap = "shf.r.wrap", FunnelRightClamp = "shf.r.clamp",
        CountOnes = "popc", LeadingZeros = "clz", Reverse = "brev",
        Extract = "bfe", Insert = "bfi", Permute = "prmt",
        /// Its mode follows its type, as in `prmt.b32.f4e`.
        FunnelRightBytes = "f4e",
    }
}

impl IntOp {
    pub fn arity(self) -> usize {
        use IntOp::*;
        match self {
            Abs | Neg | Not | CountOnes | LeadingZeros | Reverse => 1,
            MadLo | MadHi | MadWide | AbsoluteDifference => 3,
            Extract | Permute | FunnelRightBytes => 3,
            FunnelLeftWrap | FunnelLeftClamp | FunnelRightWrap | FunnelRightClamp => 3,
            Insert => 4,
            _ => 2,
        }
    }

    /// Whether the operation exists for this type.
    pub fn takes(self, ty: Type) -> bool {
        use IntOp::*;
        let widths: &[u32] = match self {
            And | Or | Xor | Not => &[1, 16, 32, 64],
            MulWide | MadWide => &[16, 32],
            AbsoluteDifference | Permute | FunnelRightBytes => &[32],
            FunnelLeftWrap | FunnelLeftClamp | FunnelRightWrap | FunnelRightClamp => &[32],
            CountOnes | LeadingZeros | Reverse | Extract | Insert => &[32, 64],
            _ if self.sets_carry() || self.reads_carry() => &[32, 64],
            _ => &[16, 32, 64],
        };
        !ty.is_float() && widths.contains(&ty.bits())
    }

    pub fn sets_carry(self) -> bool {
        use IntOp::*;
        matches!(self, AddSetCarry | AddCarrySetCarry | SubSetCarry | SubCarrySetCarry)
    }

    pub fn reads_carry(self) -> bool {
        use IntOp::*;
        matches!(self, AddCarry | AddCarrySetCarry | SubCarry | SubCarrySetCarry)
    }
}

spelled! {
    /// A bare `add`, `sub` or `mul` may be fused, so it is read as the form that may not.
    FloatOp {
        Add = "add.rn" | "add", Sub = "sub.rn" | "sub", Mul = "mul.rn" | "mul",
        Div = "div.rn", Fma = "fma.rn", Recip = "rcp.rn", Sqrt = "sqrt.rn",
        Neg = "neg", Abs = "abs", Min = "min", Max = "max", CopySign = "copysign",
        IsInfinite = "testp.infinite",
        FastDiv = "div.approx", FastDivFtz = "div.approx.ftz",
        FastRecip = "rcp.approx", FastRecipFtz = "rcp.approx.ftz",
        FastSqrt = "sqrt.approx", FastSqrtFtz = "sqrt.approx.ftz",
        FastRsqrt = "rsqrt.approx", FastRsqrtFtz = "rsqrt.approx.ftz",
        FastSin = "sin.approx", FastSinFtz = "sin.approx.ftz",
        FastCos = "cos.approx", FastCosFtz = "cos.approx.ftz",
        FastExp2 = "ex2.approx", FastExp2Ftz = "ex2.approx.ftz",
        FastLog2 = "lg2.approx", FastLog2Ftz = "lg2.approx.ftz",
    }
}

impl FloatOp {
    pub fn arity(self) -> usize {
        use FloatOp::*;
        match self {
            Fma => 3,
            Add | Sub | Mul | Div | Min | Max | CopySign | FastDiv | FastDivFtz => 2,
            _ => 1,
        }
    }
}

spelled! {
    /// The unordered comparisons, which end in `u`, also hold when an operand is NaN.
    Comparison {
        Eq = "eq", Ne = "ne",
        Lt = "lt" | "lo", Le = "le" | "ls", Gt = "gt" | "hi", Ge = "ge" | "hs",
        Equ = "equ", Neu = "neu", Ltu = "ltu", Leu = "leu", Gtu = "gtu", Geu = "geu",
        Numbers = "num", Nan = "nan",
    }
}

impl Comparison {
    /// Whether the comparison exists for this type. Untyped bits have no order.
    pub fn takes(self, ty: Type) -> bool {
        use Comparison::*;
        let applies = match self {
            Eq | Ne => true,
            Lt | Le | Gt | Ge => ty != ty.untyped(),
            Equ | Neu | Ltu | Leu | Gtu | Geu | Numbers | Nan => ty.is_float(),
        };
        applies && matches!(ty.bits(), 16 | 32 | 64)
    }
}

spelled! {
    Rounding {
        Nearest = "rn",
        IntegerNearest = "rni", IntegerZero = "rzi", IntegerDown = "rmi", IntegerUp = "rpi",
    }
}

spelled! {
    AtomicOp {
        Add = "add", And = "and", Or = "or", Xor = "xor", Min = "min", Max = "max",
        Swap = "exch", CompareSwap = "cas",
    }
}

spelled! {
    Order {
        Volatile = "volatile", Relaxed = "relaxed", Acquire = "acquire", Release = "release",
        AcquireRelease = "acq_rel",
    }
}

spelled! {
    Scope { Block = "cta", Device = "gpu" | "gl", System = "sys", }
}

spelled! {
    FenceKind { Sequential = "sc", AcquireRelease = "acq_rel" | "acquire" | "release", }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Voters {
    /// The whole block. The vote is also a barrier.
    Block,
    /// The threads that run a warp collective together: a sub-group, or else the whole block.
    Team,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SimdOp {
    /// `vector = first, stride`: lane `n` gets `first + n * stride`.
    Spread,
    /// `value = vector, lane`.
    Extract,
    /// `vector = vector, value, lane`, where both vectors are one register.
    Insert,
    /// `predicate = vector`: whether it holds in any lane.
    Any,
    /// `predicate = vector`: whether it holds in all lanes.
    All,
}

spelled! {
    /// A pseudo-instruction that dx-std leaves for a pass to resolve.
    Marker {
        /// `address = site, instance_hash, size, alignment`: a static shared array.
        Shared = "dx.shared",
        /// `address = alignment`: the dynamic shared array.
        DynamicShared = "dx.launch_shared",
        /// `word = offset`: a word of the parameter buffer's header.
        Header = "dx.header",
    }
}

impl Marker {
    pub fn arity(self) -> usize {
        match self {
            Self::Shared => 4,
            Self::DynamicShared | Self::Header => 1,
        }
    }
}

spelled! {
    /// A special register.
    Special {
        ThreadX = "%tid.x", ThreadY = "%tid.y", ThreadZ = "%tid.z", Lane = "%laneid",
        BlockX = "%ctaid.x", BlockY = "%ctaid.y", BlockZ = "%ctaid.z",
        BlockDimX = "%ntid.x", BlockDimY = "%ntid.y", BlockDimZ = "%ntid.z",
        GridDimX = "%nctaid.x", GridDimY = "%nctaid.y", GridDimZ = "%nctaid.z",
    }
}
