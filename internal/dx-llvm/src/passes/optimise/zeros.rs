//! Makes a `memset` of the loop with which rustc initialises `[0.0; N]`, as rustc does itself for
//! an array of integers. LLVM's idiom recognition is off for a GPU, and `fills` needs the `memset`.

use super::fills::MIN_BYTES;
use crate::Result;
use crate::analysis::address::{Address, Index};
use crate::llvm::{Block, Builder, Instruction, Module, Opcode, Predicate, TypeKind, Value};
use crate::passes::Unit;

/// `for index in 0..len { array[index] = 0.0 }`, with its test at the top and nothing else in it.
struct ClearingLoop<'m> {
    preheader: Block<'m>,
    header: Block<'m>,
    /// A stack slot.
    array: Value<'m>,
    bytes: u64,
}

pub fn clear_with_memsets(unit: &mut Unit<'_>) -> Result<()> {
    let module = &unit.module;
    let found = Vec::from_iter(module.instructions().filter_map(|it| ClearingLoop::of(module, it)));
    for ClearingLoop { preheader, header, array, bytes } in found {
        let [flag, byte, long] = [1, 8, 64].map(|bits| array.ty().sibling_integer(bits));
        let memset =
            module.intrinsic("llvm.memset", &[array.ty(), long]).expect("every LLVM has it");
        let arguments = [array, byte.zero(), long.constant(bytes), flag.zero()];
        Builder::before(preheader.terminator()).call(memset, &arguments);
        header.terminator().set_operand(0, flag.zero());
    }
    Ok(())
}

impl<'m> ClearingLoop<'m> {
    fn of(module: &Module<'_>, store: Instruction<'m>) -> Option<Self> {
        let zero = store.value().defined_by(Opcode::Store)?.operand(0);
        if !matches!(zero.ty().kind(), TypeKind::Float(_)) || zero != zero.ty().zero() {
            return None;
        }
        let (body, address) = (store.block(), Address::of(module, store.operand(1), |_| true));
        let (&[Index { value: index, stride }], 0) = (&address.indices[..], address.offset) else {
            return None;
        };
        let phi = index.defined_by(Opcode::Phi)?;
        let header = phi.block();
        let ([_, test, _], [_, _, next, _]) = (instructions(header)?, instructions(body)?);
        let &[(first, preheader), back_edge] = &phi.incoming()[..] else { return None };
        let long = index.ty();
        let counts_up = first == long.zero()
            && back_edge == (next.value(), body)
            && next.opcode() == Opcode::Add
            && next.operands() == [index, long.constant(1)]
            && test.predicate() == Some(Predicate::BELOW)
            && test.operand(0) == index;
        let is_alone =
            header.branch().is_some_and(|(value, [yes, _])| value == test.value() && yes == body)
                && [preheader, body].iter().all(|block| block.successors() == [header])
                && body.first().value() == store.operand(1)
                && index.users().len() == 3
                && test.users().len() == 1;
        if !counts_up || !is_alone || stride != module.store_size(zero.ty()) {
            return None;
        }
        let bytes = test.operand(1).as_number()?.checked_mul(stride)?;
        let is_slot = address.base.as_instruction()?.stack_slot().is_some();
        (is_slot && bytes >= MIN_BYTES).then_some(Self {
            preheader,
            header,
            array: address.base,
            bytes,
        })
    }
}

/// The instructions of a block, if it has just so many.
fn instructions<const N: usize>(block: Block<'_>) -> Option<[Instruction<'_>; N]> {
    Vec::from_iter(block.instructions().take(N + 1)).try_into().ok()
}
