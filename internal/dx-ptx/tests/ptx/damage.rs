//! Damaged PTX is an error or a module, and never a panic.

use std::panic;

use dx_ptx::pipeline::{Context, Pipeline};
use dx_ptx::{Error, Facts, Launch, LaunchKind, Module, Plan, Processor, compile, opencl, parse};
use fastrand::Rng;

use crate::fixture::{Fixture, HEADER};
use crate::opencl::TARGETS;

const ROUNDS: u64 = 350;
const NUMBERS: [&str; 12] = [
    "0",
    "-1",
    "3",
    "65535",
    "2147483649",
    "4294967296",
    "1099511627776",
    "9223372036854775807",
    "9223372036854775808",
    "18446744073709551615",
    "340282366920938463463374607431768211456",
    "0f7FC00000",
];
const ODD: [&str; 10] = ["é", "\u{0}", "\u{feff}", "🦀", "\"", "\\", "/*", "//", "\r", "::"];

/// A module prints as text that reads back the same, and an error points into the text.
pub fn check_syntax(text: &str) -> Option<Module> {
    match parse(text) {
        Ok(module) => {
            check_reprint(&module.to_string());
            Some(module)
        }
        Err(Error::Syntax { line, .. }) => {
            assert!((1..=text.lines().count().max(1)).contains(&line), "line {line}");
            None
        }
        Err(other) => panic!("not a syntax error: {other}"),
    }
}

/// Parsing drops a branch whose two arms are the same block, and only the next parse removes the
/// blocks that this leaves empty. An access to a variable that was declared after it also gets its
/// space only in the next parse.
fn check_reprint(printed: &str) {
    let again = parse(printed).unwrap_or_else(|error| panic!("{error}:\n{printed}")).to_string();
    let blocks = |text: &str| text.matches("\n$B").count();
    let spaces =
        |text: &str| [".global.", ".shared.", ".const."].map(|it| text.matches(it).count());
    if blocks(&again) < blocks(printed) || spaces(&again) > spaces(printed) {
        return check_reprint(&again);
    }
    assert!(again == printed, "this:\n{printed}\nbecame:\n{again}");
}

/// Whether it parsed, and so went on to the passes and the lowering.
fn check(text: &str, facts: &Facts, rng: &mut Rng) -> bool {
    let Some(module) = check_syntax(text) else { return false };
    let compiled =
        unless_refused(compile(text, facts)).and_then(|compiled| parse(&compiled.to_ptx()).ok());
    for module in compiled.iter().chain([&module]) {
        // A refusal is as good as a program here.
        drop(opencl::lower(module, rng.choice(TARGETS).unwrap(), Default::default()));
        if let Some(loaded) = unless_refused(load(module.clone(), rng)) {
            drop(opencl::lower(&loaded, rng.choice(TARGETS).unwrap(), Default::default()));
        }
    }
    true
}

/// All that the runtime may do to a module, with any guards at all taken to hold.
fn load(module: Module, rng: &mut Rng) -> Result<Module, Error> {
    let plan = Plan::new(
        module,
        LaunchKind { axes: rng.usize(1..=3), single: rng.bool(), unit_strides: true },
    )?;
    let words: Vec<_> = (0..rng.usize(..16)).map(|_| rng.u64(..) >> rng.u32(..64)).collect();
    let guards = plan.evaluate(&Launch { parameters: &words, grid: [3, 2, 1], block: [32, 1, 1] });
    let module =
        plan.module(guards | rng.u128(..), Processor::NvidiaGpu(dx_ptx::Nvidia::VOLTA), None)?;
    drop(module.to_string());
    Ok(module)
}

/// Damaged input may be refused. But from input that the verifier accepts, no pass may make a
/// module that it does not.
fn unless_refused<T>(outcome: Result<T, Error>) -> Option<T> {
    if let Err(Error::Invalid(message)) = &outcome {
        assert!(message.starts_with("the PTX is invalid"), "{message}");
    }
    outcome.ok()
}

/// Words, and single characters between them. Joined, they are the text.
fn tokens(text: &str) -> Vec<&str> {
    let apart = |c: char| !c.is_ascii_alphanumeric() && !"_$%.".contains(c);
    let pieces = text.split_inclusive(apart).flat_map(|piece| {
        let (word, mark) = piece.split_at(piece.find(apart).unwrap_or(piece.len()));
        [word, mark]
    });
    pieces.filter(|piece| !piece.is_empty()).collect()
}

pub fn damage(text: &str, rng: &mut Rng) -> String {
    let mut parts =
        if rng.u8(..4) == 0 { text.split_inclusive('\n').collect() } else { tokens(text) };
    let solid: Vec<_> = (0..parts.len()).filter(|&i| !parts[i].trim().is_empty()).collect();
    let mut pick = |wanted: fn(&str) -> bool| {
        let fitting: Vec<_> = solid.iter().copied().filter(|&i| wanted(parts[i])).collect();
        rng.choice(fitting)
    };
    let (Some(a), Some(b)) = (pick(|_| true), pick(|_| true)) else { return text.to_owned() };
    let number = pick(|part| part.starts_with(|c: char| c.is_ascii_digit())).unwrap_or(a);
    let register = pick(|part| part.starts_with('%')).unwrap_or(a);
    let bytes: Vec<_> = (0..rng.usize(1..8)).map(|_| rng.u8(..)).collect();
    let noise = String::from_utf8_lossy(&bytes);
    match rng.u8(..10) {
        0 => parts.truncate(a),
        1 => drop(parts.remove(a)),
        2 => parts.swap(a, b),
        3 => parts.insert(a, parts[a]),
        4 => parts.insert(a, &noise),
        5 => parts.insert(a, rng.choice(ODD).unwrap()),
        6 | 7 => parts[number] = rng.choice(NUMBERS).unwrap(),
        _ => parts[register] = parts[b],
    }
    parts.concat()
}

/// Damages the text that `source` makes of each fixture.
fn survives(source: impl Fn(&Fixture) -> Option<String>) {
    let fixtures = ["passes", "opencl"].into_iter().flat_map(Fixture::all);
    let (mut parsed, mut tried) = (0, 0);
    for fixture in fixtures.filter(|fixture| fixture.notes("repeat").count() == 0) {
        let (Some(whole), facts) = (source(&fixture), fixture.facts()) else { continue };
        assert!(check_syntax(&whole).is_some(), "{}", fixture.name);
        for seed in tried..tried + ROUNDS {
            let mut rng = Rng::with_seed(seed);
            let text = (0..rng.u8(1..3)).fold(whole.clone(), |text, _| damage(&text, &mut rng));
            let outcome = panic::catch_unwind(|| check(&text, &facts, &mut Rng::with_seed(seed)));
            parsed += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed} gave:\n{text}")));
        }
        tried += ROUNDS;
    }
    assert!((tried / 10..tried * 9 / 10).contains(&parsed), "{parsed} of {tried} parsed");
}

#[test]
fn damaged_input_of_the_passes() {
    survives(|fixture| Some(fixture.ptx()));
}

#[test]
fn damaged_output_of_the_passes() {
    survives(|fixture| Some(fixture.compile().ok()?.to_ptx()));
}

#[test]
fn the_search_for_guards_ends_in_a_cycle_or_a_long_chain_of_predicates() {
    const CHAIN: usize = 20_000;
    let chain = (0..CHAIN).map(|i| format!("not.pred %p{i}, %p{};\n", i + 1));
    for definitions in [
        "not.pred %p0, %p0;".to_owned(),
        "not.pred %p0, %p1; not.pred %p1, %p0;".to_owned(),
        chain.rev().collect(),
    ] {
        let text = format!(
            "{HEADER}// dx.kernel path=k entry=k\n.entry k(.param .b64 args) {{\n\
             .reg .pred %p<{}>;\n{definitions}\n@%p0 ret; barrier.sync 0; ret; }}",
            CHAIN + 1
        );
        let mut module = parse(&text).unwrap();
        assert_eq!(Pipeline::NATIVE_BARRIERS.run(&mut module, &mut Context::default()), Ok(()));
    }
}
