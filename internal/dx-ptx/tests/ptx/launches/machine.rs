//! A plain interpreter for one thread of the random kernels. It shares no code with dx-ptx.

use std::collections::HashMap;

use super::launch::Launch;

const MAX_STEPS: usize = 20_000;

/// What a thread did.
#[derive(Debug, Default, PartialEq)]
pub struct Trace {
    /// Addresses and values. A panic stores its number first.
    pub stores: Vec<[u64; 2]>,
    pub panicked: bool,
}

#[derive(Debug, PartialEq)]
pub enum Fault {
    /// A register that nothing wrote decided a branch, an address or a stored value.
    Undefined,
    Endless,
    /// A load was misaligned, or outside the slices.
    Stray(u64),
}

/// A point in a thread's run.
pub struct Moment<'a> {
    /// The number of the instruction, from 1, as [`numbered`] writes it.
    pub line: usize,
    /// Whether the instruction has run, or is about to.
    pub is_after: bool,
    operands: &'a [usize],
    values: &'a [Option<u64>],
}

impl Moment<'_> {
    /// The value of one of the instruction's operands, unless it is undefined. Any bits beyond the
    /// operand's width are arbitrary.
    pub fn operand(&self, position: usize) -> Option<u64> {
        self.values[self.operands[position]]
    }
}

struct Line {
    /// The parts of its mnemonic.
    name: Vec<String>,
    /// The predicate that guards it, and what that must be.
    guard: Option<(usize, bool)>,
    /// Indices into [`Machine::words`].
    operands: Vec<usize>,
    offset: u64,
    /// It moves a 64-bit value into its two words.
    unpacks: bool,
}

/// An operand or a label.
struct Word {
    text: String,
    /// `None` for a register.
    value: Option<u64>,
}

pub struct Machine {
    lines: Vec<Line>,
    words: Vec<Word>,
}

fn number(text: &str) -> Option<u64> {
    text.parse::<i128>().ok().map(|number| number as u64)
}

/// The low bits that a type such as `s32` has, extended as it says.
fn typed(value: u64, ty: &str) -> i128 {
    let spare = 64 - ty[1..].parse().unwrap_or(1);
    if ty.starts_with('s') {
        ((value << spare) as i64 >> spare).into()
    } else {
        (value << spare >> spare).into()
    }
}

fn is_instruction(line: &str) -> bool {
    !line.is_empty() && !line.starts_with(['.', '}']) && !line.ends_with(':')
}

/// The module with a `.loc` ahead of each instruction, whose line is the instruction's number.
pub fn numbered(ptx: &str) -> String {
    let (head, body) = ptx.split_once("\n{\n").unwrap();
    let (mut text, mut count) = (format!("{head}\n{{\n"), 0);
    for line in body.lines().map(str::trim) {
        if is_instruction(line) {
            count += 1;
            text += &format!(".loc 1 {count} 0\n");
        }
        text += &format!("{line}\n");
    }
    text + ".file 1 \"numbered\"\n"
}

impl Machine {
    pub fn new(ptx: &str) -> Self {
        let (mut lines, mut words, mut known) = (Vec::new(), Vec::<Word>::new(), HashMap::new());
        let mut word = |text: &str, value: Option<u64>| {
            let index = *known.entry(text.to_owned()).or_insert(words.len());
            if index == words.len() {
                words.push(Word { text: text.to_owned(), value: number(text) });
            }
            words[index].value = value.or(words[index].value);
            index
        };
        for text in ptx.lines().map(str::trim).skip_while(|text| *text != "{").skip(1) {
            if let Some(label) = text.strip_suffix(':') {
                word(label, Some(lines.len() as u64));
            } else if is_instruction(text) {
                let (text, offset) = match text.split_once('+') {
                    Some((head, rest)) => {
                        let (offset, tail) = rest.split_once(']').unwrap();
                        (format!("{head}{tail}"), number(offset).unwrap())
                    }
                    None => (text.to_owned(), 0),
                };
                let parts = text.split([' ', ',', ';', '[', ']', '{', '}']);
                let mut parts = parts.filter(|part| !part.is_empty()).peekable();
                let guard = parts.next_if(|part| part.starts_with('@')).map(|guard| {
                    (word(guard.trim_start_matches(['@', '!']), None), !guard.contains('!'))
                });
                let name = parts.next().unwrap().split('.').map(str::to_owned).collect();
                let operands = parts.map(|part| word(part, None)).collect();
                let unpacks = text.starts_with("mov.b64 {");
                lines.push(Line { name, guard, operands, offset, unpacks });
            }
        }
        Self { lines, words }
    }

    /// `compared` gets the operands of each comparison, which is where a launch's edges lie.
    pub fn run(
        &self,
        launch: &Launch,
        thread: &[[u64; 3]; 2],
        compared: &mut Vec<u64>,
    ) -> Result<Trace, Fault> {
        self.observe(launch, thread, compared, |_| {})
    }

    /// Like [`run`](Self::run), and calls `observer` before each instruction and after each that
    /// has written a register.
    pub fn observe(
        &self,
        launch: &Launch,
        thread: &[[u64; 3]; 2],
        compared: &mut Vec<u64>,
        mut observer: impl FnMut(Moment<'_>),
    ) -> Result<Trace, Fault> {
        let start = |word: &Word| launch.special(&word.text, thread).or(word.value);
        let mut values: Vec<Option<u64>> = self.words.iter().map(start).collect();
        let (mut trace, mut next) = (Trace::default(), 0);
        for _ in 0..MAX_STEPS {
            let Line { name, guard, operands, offset, unpacks } = &self.lines[next];
            next += 1;
            observer(Moment { line: next, is_after: false, operands, values: &values });
            if let &Some((predicate, wanted)) = guard
                && (values[predicate].ok_or(Fault::Undefined)? != 0) != wanted
            {
                continue;
            }
            let ty = &**name.last().unwrap();
            let input = |i: usize| values[operands[i]].ok_or(Fault::Undefined);
            match &*name[0] {
                "bra" => {
                    next = input(0)? as usize;
                    continue;
                }
                "ret" | "exit" => return Ok(Trace { panicked: ty == "exit", ..trace }),
                "st" => {
                    let address = input(0)?.wrapping_add(*offset);
                    trace.stores.push([address, typed(input(1)?, ty) as u64]);
                    continue;
                }
                "ld" => {
                    let (count, size) = (operands.len() - 1, number(&ty[1..]).unwrap() / 8);
                    let in_arguments = name[1] == "param";
                    let first = if in_arguments { 0 } else { input(count)? }.wrapping_add(*offset);
                    if !in_arguments && !launch.holds(first, size * count as u64) {
                        return Err(Fault::Stray(first));
                    }
                    for (address, &output) in (first..).step_by(size as _).zip(&operands[..count]) {
                        let word = launch.read(in_arguments, address);
                        values[output] = Some(typed(word, ty) as u64);
                    }
                }
                "mov" if *unpacks => {
                    values[operands[0]] = values[operands[2]];
                    values[operands[1]] = values[operands[2]].map(|wide| wide >> 32);
                }
                "mov" if operands.len() == 3 => {
                    let words = values[operands[1]].zip(values[operands[2]]);
                    values[operands[0]] = words.map(|(low, high)| high << 32 | low & 0xffff_ffff);
                }
                _ => {
                    let inputs = [1, 2, 3].map(|i| operands.get(i).map_or(Some(0), |&o| values[o]));
                    if name[0] == "setp" {
                        compared.extend(inputs[..2].iter().flatten());
                    }
                    values[operands[0]] = compute(name, inputs);
                }
            }
            observer(Moment { line: next, is_after: true, operands, values: &values });
        }
        Err(Fault::Endless)
    }
}

/// Each reader takes only the bits of its type, so a result may have more than its register.
fn compute(name: &[String], inputs: [Option<u64>; 3]) -> Option<u64> {
    let (op, how, ty) = (&*name[0], &*name[1], &**name.last().unwrap());
    let truths = inputs.map(|input| input.map(|value| value != 0));
    match (op, ty) {
        ("selp", _) => return inputs[usize::from(!truths[2]?)],
        ("and", "pred") if truths[..2].contains(&Some(false)) => return Some(0),
        ("or", "pred") if truths[..2].contains(&Some(true)) => return Some(1),
        ("not", "pred") => return Some((!truths[0]?).into()),
        _ => {}
    }
    let (a, b, c) = (typed(inputs[0]?, ty), typed(inputs[1]?, ty), inputs[2]?);
    let amount = (inputs[1]? as u32).min(64);
    Some(match (op, how) {
        ("mov", _) => a,
        ("cvt", to) => typed(a as u64, to),
        ("add", _) => a + b,
        ("sub", _) => a - b,
        ("neg", _) => -a,
        ("abs", _) => a.abs(),
        ("sad", _) => (a - b).abs() + i128::from(c),
        ("not", _) => !a,
        ("mul" | "mad", "lo" | "wide") => a.wrapping_mul(b).wrapping_add(c.into()),
        // An unsigned product may wrap in an `i128`, which leaves these bits as they are.
        ("mul", "hi") => a.wrapping_mul(b) >> ty[1..].parse::<u32>().unwrap(),
        ("div", _) => a.checked_div(b)?,
        ("rem", _) => a.checked_rem(b)?,
        ("min", _) => a.min(b),
        ("max", _) => a.max(b),
        ("and", _) => a & b,
        ("or", _) => a | b,
        ("xor", _) => a ^ b,
        ("shl", _) => a << amount,
        ("shr", _) => a >> amount,
        ("setp", "eq") => (a == b).into(),
        ("setp", "ne") => (a != b).into(),
        ("setp", "lt") => (a < b).into(),
        ("setp", "le") => (a <= b).into(),
        ("setp", "gt") => (a > b).into(),
        ("setp", "ge") => (a >= b).into(),
        _ => panic!("no such instruction: {name:?}"),
    } as u64)
}
