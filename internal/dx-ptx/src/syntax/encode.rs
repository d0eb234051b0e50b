//! From a typed instruction back to its text.

use crate::ir::{Access, Instruction, IntOp, Op, Piece, Space, Voters};

/// The instruction's name with its modifiers, such as `ld.shared.v2.b32`.
pub fn mnemonic(instruction: &Instruction) -> String {
    match &instruction.op {
        Op::Mov(ty) | Op::Pack(ty) | Op::Unpack(ty) => format!("mov.{ty}"),
        Op::Int(op @ IntOp::FunnelRightBytes, ty) => format!("prmt.{ty}.{op}"),
        Op::Int(op, ty) => format!("{op}.{ty}"),
        Op::Float(op, ty) => format!("{op}.{ty}"),
        Op::Compare(comparison, ty) => format!("setp.{comparison}.{ty}"),
        Op::Select(ty) => format!("selp.{ty}"),
        Op::Convert { rounding, to, from } => format!("cvt{}.{to}.{from}", dotted(*rounding)),
        Op::FromHalf => "cvt.f32.f16".to_owned(),
        Op::ToHalf => "cvt.rn.f16.f32".to_owned(),
        Op::ToGeneric(space) => format!("cvta.{space}.u64"),
        Op::FromGeneric(space) => format!("cvta.to.{space}.u64"),
        Op::IsLocal => "isspacep.local".to_owned(),
        Op::Load(access) => memory("ld", access, vector(instruction.outputs.len())),
        Op::Store(access) => {
            memory("st", access, vector(instruction.inputs.len().saturating_sub(1)))
        }
        Op::Atomic(op, access) => memory("atom", access, format!(".{op}")),
        Op::Fence(kind, scope) => format!("fence.{kind}.{scope}"),
        Op::Barrier { aligned: true } => "bar.sync".to_owned(),
        Op::Barrier { aligned: false } => "barrier.sync".to_owned(),
        Op::WarpBarrier => "bar.warp.sync".to_owned(),
        Op::Shuffle => "shfl.sync.idx.b32".to_owned(),
        Op::Butterfly => "shfl.sync.bfly.b32".to_owned(),
        Op::Ballot => "vote.sync.ballot.b32".to_owned(),
        Op::ActiveLanes => "activemask.b32".to_owned(),
        Op::Vote(Voters::Block) => "barrier.red.or.pred".to_owned(),
        Op::Vote(Voters::Team) => "dx.vote.team".to_owned(),
        Op::Simd(op, ty) => format!("dx.simd.{op:?}.{ty}").to_lowercase(),
        Op::Call { .. } => "call".to_owned(),
        Op::NoUnroll => ".pragma".to_owned(),
        Op::Cold => "// dx.cold".to_owned(),
        Op::Fallback => "// dx.fallback".to_owned(),
        Op::Marker(marker) => marker.to_string(),
        Op::Native(native) => native.to_string(),
        Op::Query(query) => query.to_string(),
        Op::Unknown(pieces) => match pieces.first() {
            Some(Piece::Text(text)) => text.trim_end().to_owned(),
            _ => String::new(),
        },
    }
}

fn dotted(modifier: Option<impl std::fmt::Display>) -> String {
    modifier.map_or(String::new(), |modifier| format!(".{modifier}"))
}

fn vector(count: usize) -> String {
    dotted((count > 1).then(|| format!("v{count}")))
}

fn memory(kind: &str, access: &Access, what: String) -> String {
    let (order, scope) = (dotted(access.order), dotted(access.scope));
    let space = dotted(Some(access.space).filter(|&space| space != Space::Generic));
    format!(
        "{kind}{order}{scope}{space}{}{what}.{}",
        dotted(access.read_only.then_some("nc")),
        access.ty
    )
}

/// What follows the mnemonic, given the text of each output and input.
pub fn operands(instruction: &Instruction, outputs: &[String], inputs: &[String]) -> String {
    let group = |items: &[String]| match items {
        [one] => one.clone(),
        _ => format!("{{{}}}", items.join(", ")),
    };
    let address = |access: &Access| match access.offset {
        0 => format!("[{}]", inputs[0]),
        offset => format!("[{}+{offset}]", inputs[0]),
    };
    let parts = match &instruction.op {
        Op::Pack(_) | Op::Unpack(_) => vec![group(outputs), group(inputs)],
        Op::Load(access) => vec![group(outputs), address(access)],
        Op::Store(access) => vec![address(access), group(&inputs[1..])],
        Op::Atomic(_, access) => [outputs, &[address(access)], &inputs[1..]].concat(),
        Op::Barrier { .. } => vec!["0".to_owned()],
        Op::Vote(Voters::Block) => [outputs, &["0".to_owned()], inputs].concat(),
        Op::Shuffle | Op::Butterfly => {
            [outputs, &inputs[..2], &["31".to_owned()], &inputs[2..]].concat()
        }
        Op::Native(native) => vec![native.signature().fill(&[outputs, inputs].concat())],
        Op::Query(_) => outputs.iter().chain(inputs.first()).cloned().collect(),
        Op::NoUnroll => vec!["\"nounroll\"".to_owned()],
        Op::Call { returns } => {
            let (result, args) = inputs[1..].split_at(usize::from(*returns));
            let result = result.iter().map(|result| format!("({result})"));
            result.chain([inputs[0].clone(), format!("({})", args.join(", "))]).collect()
        }
        Op::Unknown(pieces) => {
            let mut inputs = inputs.iter();
            let text = |piece: &Piece| match piece {
                Piece::Text(text) => text.clone(),
                Piece::Input => inputs.next().cloned().unwrap_or_default(),
            };
            vec![pieces.iter().skip(1).map(text).collect()]
        }
        _ => [outputs, inputs].concat(),
    };
    parts.join(", ")
}
