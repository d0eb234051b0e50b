//! The verifier accepts what ptxas does, and finds each kind of damage.

use super::{Stage, verify};
use crate::ir::{
    BlockId, End, FuncId, Function, GlobalId, Instruction, Module, Operand, Reg, Space, Type, VarId,
};

/// A module whose entry `k` starts with these statements.
fn module(statements: &str) -> Module {
    let text = format!(
        ".version 7.0 .target sm_70 .address_size 64
        .global .u32 number;
        .global .u64 pointer = generic(number);
        .shared .u32 tile;
        .func (.param .b32 result) callee(.param .b32 x) {{ ret; }}
        // dx.kernel path=k entry=k
        .entry k(.param .b64 args) {{
            .reg .pred %p; .reg .b8 %b; .reg .b16 %h; .reg .b32 %r; .reg .b64 %d;
            .param .b32 word; .param .b32 other; .param .b64 double; .local .b32 slot;
            {statements}
            ret;
        }}"
    );
    crate::parse(&text).unwrap_or_else(|error| panic!("{statements}: {error}"))
}

#[track_caller]
fn assert_finds(module: &Module, stage: Stage, phrase: &str) {
    let Err(violation) = verify(module, stage) else { panic!("nothing like {phrase:?} found") };
    assert!(violation.to_string().contains(phrase), "no {phrase:?} in: {violation}");
}

fn entry(module: &mut Module) -> &mut Function {
    module.functions.last_mut().unwrap()
}

fn first(module: &mut Module) -> &mut Instruction {
    entry(module).instructions_mut().next().unwrap()
}

#[test]
fn the_relaxed_rules_of_the_isa_are_accepted() {
    let valid = module(
        "ld.global.s8 %d, [number]; st.u8 [%d], %r; ld.shared.u32 %r, [%r]; ld.u32 %r, [tile];
        cvt.s32.s8 %d, %r; cvt.u64.u32 %d, %tid.x; mov.u16 %h, %tid.x; mov.u32 %r, tile;
        shl.b64 %d, %d, %r; shr.u16 %h, %h, %r; popc.b64 %r, %d; bfi.b64 %d, %d, %d, %r, 3;
        mad.wide.s32 %d, %r, %r, %d; and.b32 %r, %r, 0f80000000; add.f32 %r, %r, 0d3FF0000000000000;
        mov.b64 {%r, _}, %d; mov.b32 %r, {1, %h}; selp.b32 %r, 1, 2, %p; cvta.local.u64 %d, slot;
        atom.cas.b64 %d, [%d], %d, 0; call (word), callee, (other); bfind.u64 %r, %d;",
    );
    verify(&valid, Stage::Lowered).unwrap();
}

#[test]
fn operands_that_ptxas_refuses_are_found() {
    for (statement, phrase) in [
        ("add.s32 %d, %r, %r", "output 0: a `.b64` register cannot be this `.s32` operand"),
        ("add.s64 %d, %d, %r", "input 1: a `.b32` register"),
        ("shl.b64 %d, %d, %d", "input 1: a `.b64` register cannot be this `.u32` operand"),
        ("popc.b64 %d, %d", "output 0"),
        ("mul.wide.u32 %r, %r, %r", "output 0"),
        ("mad.wide.u32 %d, %r, %r, %r", "input 2"),
        ("setp.eq.b32 %r, %r, %r", "output 0: a `.b32` register cannot be this `.pred`"),
        ("selp.b32 %r, %r, %p, %r", "input 1"),
        ("ld.u64 %r, [%d]", "output 0"),
        ("st.u32 [%d], %h", "input 1"),
        ("ld.u32 %r, [%p]", "cannot be a generic address"),
        ("cvt.u64.u32 %d, %h", "input 0"),
        ("atom.add.u32 %d, [%d], 1", "output 0"),
        ("mov.b64 %d, {%d, %r}", "input 0"),
        ("vote.sync.ballot.b32 %r, %r, -1", "input 0"),
        ("add.f32 %r, %r, 1", "an integer literal cannot be"),
        ("add.s32 %r, %r, 0f3F800000", "float literal cannot be"),
        ("add.s32 %r, %tid.x, 1", "a special register cannot be"),
        ("mov.u64 %d, %tid.x", "a special register cannot be"),
        ("add.s64 %d, number, 4", "variable or function cannot be"),
        ("ld.global.u32 %r, [tile]", "cannot be a global address"),
        ("ld.local.u64 %d, [args]", "cannot be a local address"),
        ("mov.b8 %b, %b", "no such operation"),
        ("setp.lt.b32 %p, %r, %r", "no such operation"),
        ("setp.equ.s32 %p, %r, %r", "no such operation"),
        ("dx.header %d, %d", "cannot be an integer literal"),
        ("call (word), callee, ()", "the arguments do not match those of `callee`"),
        ("call (word), callee, (double)", "the arguments do not match"),
        ("call (double), callee, (word)", "the result does not match"),
        ("call callee, (word)", "the result does not match"),
        ("call (word), callee, (slot)", "cannot be a call's `.param` variable"),
        ("call number, ()", "cannot be the target of a call"),
        ("call k, (double)", "`k` is not a device function"),
    ] {
        assert_finds(&module(&format!("{statement};")), Stage::Parsed, phrase);
    }
}

#[test]
fn every_operation_has_its_arity_checked() {
    for statement in [
        "mov.b32 %r, 1",
        "mov.b64 %d, {%r, %r}",
        "mov.b64 {%r, %r}, %d",
        "not.b32 %r, %r",
        "bfi.b32 %r, %r, %r, 1, 2",
        "fma.rn.f32 %r, %r, %r, %r",
        "setp.eq.b32 %p, %r, 0",
        "selp.b32 %r, 1, 2, %p",
        "cvt.u64.u32 %d, %r",
        "cvta.shared.u64 %d, %d",
        "isspacep.local %p, %d",
        "ld.v4.b32 {%r, %r, %r, %r}, [%d]",
        "st.v4.b32 [%d], {%r, %r, %r, %r}",
        "atom.exch.b32 %r, [%d], 1",
        "atom.cas.b32 %r, [%d], 1, 2",
        "membar.gl",
        "bar.sync 0",
        "bar.warp.sync -1",
        "shfl.sync.idx.b32 %r, %r, 0, 31, -1",
        "vote.sync.ballot.b32 %r, %p, -1",
        "activemask.b32 %r",
        "call (word), callee, (other)",
        "dx.header %d, 0",
    ] {
        let valid = module(&format!("{statement}; mov.b32 %r, 0;"));
        verify(&valid, Stage::Parsed).unwrap();
        let changes: [fn(&mut Instruction) -> bool; 4] = [
            |it| it.inputs.pop().is_some(),
            |it| it.outputs.pop().is_some(),
            |it| {
                it.inputs.push(Operand::Int(0));
                true
            },
            |it| {
                it.outputs.push(Reg::from(0));
                true
            },
        ];
        for (i, change) in changes.iter().enumerate() {
            let mut damaged = valid.clone();
            if change(first(&mut damaged)) {
                assert!(verify(&damaged, Stage::Parsed).is_err(), "change {i} of `{statement}`");
            }
        }
    }
}

#[test]
fn damage_that_no_text_can_express_is_found() {
    fn end(module: &mut Module) -> &mut End {
        &mut entry(module).blocks[BlockId::ENTRY].end
    }
    // The first five registers are the predicate, and those of 8 to 64 bits.
    let (word, double) = (Reg::from(3), Reg::from(4));
    let check = |phrase, damage: &dyn Fn(&mut Module)| {
        let mut damaged = module("mov.b64 %d, number;");
        verify(&damaged, Stage::Lowered).unwrap();
        damage(&mut damaged);
        assert_finds(&damaged, Stage::Lowered, phrase);
    };
    check("no register 99", &|it| first(it).outputs[0] = Reg::from(99));
    check("no variable 99", &|it| first(it).inputs[0] = Operand::Var(VarId::from(99)));
    check("`gone` is not declared", &|it| first(it).inputs[0] = Operand::Symbol("gone".into()));
    check("the end of `$B0`: there is no block `$B1`", &|it| *end(it) = End::Jump(1.into()));
    check("must test a predicate", &|it| *end(it) = End::Branch(word, [BlockId::ENTRY; 2]));
    check("must test a 32-bit", &|it| *end(it) = End::Switch(double, vec![BlockId::ENTRY]));
    check("must have a target", &|it| *end(it) = End::Switch(word, Vec::new()));
    check("not just a width", &|it| entry(it).registers[word] = Type::F32);
    check("no variable 99", &|it| entry(it).params[0] = VarId::from(99));
    check("in `.local` space", &|it| entry(it).variables[VarId::from(0)].space = Space::Local);
    check("an entry with a body", &|it| entry(it).blocks.clear());
    check("only parameter", &|it| entry(it).params.clear());
    check("two symbols", &|it| it.functions[FuncId::from(0)].name = "tile".into());

    let pointer = GlobalId::from(1);
    check("in `pointer`: `number` is not declared", &|it| drop(it.variables.remove(0.into())));
    check("larger than it is", &|it| it.variables[pointer].size = 4);
    check("outside its initial value", &|it| it.variables[pointer].addresses[0].at = 4);
}

#[test]
fn each_stage_forbids_what_it_resolves() {
    let shared = module("dx.launch_shared %d, 16;");
    verify(&shared, Stage::Parsed).unwrap();
    assert_finds(&shared, Stage::SharedAllocated, "should have been resolved");

    let mut in_helper = module("bar.sync 0;");
    (entry(&mut in_helper).is_entry, entry(&mut in_helper).kernel) = (false, None);
    for (unlowered, phrase) in [
        (module("dx.header %d, 8;"), "should have been resolved"),
        (module("call %d, (word), prototype;"), "indirect call should have been inlined"),
        (in_helper, "inlined into the entry"),
    ] {
        verify(&unlowered, Stage::SharedAllocated).unwrap();
        assert_finds(&unlowered, Stage::Lowered, phrase);
    }
}
