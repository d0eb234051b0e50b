//! What the range analysis believes is true of every value that occurs: each lies in its range, and
//! operands with one value number are equal.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use dx_ptx::{Plan, Processor, RangeReport, ReportedOperand};
use fastrand::Rng;

use super::launch::Launch;
use super::machine::{Machine, Moment, numbered};
use super::{generate, parse, seeds};

const LAUNCHES: usize = 24;
const THREADS: usize = 4;

/// The values that a thread has seen in the current iteration of each loop that it is in.
///
/// This is a loop-erased walk: on reaching an instruction again, it forgets all that came since.
#[derive(Default)]
struct Seen {
    /// Each instruction on the walk, and how many `values` there were before it.
    path: Vec<(usize, usize)>,
    values: Vec<(ReportedOperand, i64)>,
}

impl Seen {
    fn reach(&mut self, line: usize) {
        if let Some(at) = self.path.iter().position(|&(earlier, _)| earlier == line) {
            self.values.truncate(self.path[at].1);
            self.path.truncate(at);
        }
        self.path.push((line, self.values.len()));
    }

    /// The first operand that had this one's value number, and its value.
    fn first(&mut self, operand: ReportedOperand, value: i64) -> Option<(ReportedOperand, i64)> {
        let first = self.values.iter().find(|(it, _)| it.value_number == operand.value_number);
        let first = first.copied();
        if first.is_none() {
            self.values.push((operand, value));
        }
        first
    }
}

/// How many checks could have failed, which shows that the test is not vacuous.
#[derive(Debug, Default)]
struct Checked {
    /// Values whose range was neither one number nor all of their width.
    ranges: usize,
    /// Results that had the value number of another instruction's result.
    equalities: usize,
}

impl Checked {
    fn operand(
        &mut self,
        seen: &mut Seen,
        operand: ReportedOperand,
        range: &RangeInclusive<i64>,
        bits: u64,
    ) -> Result<(), String> {
        let spare = 64 - operand.bits;
        let value = match operand.bits {
            1 => (bits != 0).into(),
            _ => (bits << spare) as i64 >> spare,
        };
        if !range.contains(&value) {
            return Err(format!("{operand:?} is {value}, outside {range:?}"));
        }
        let span = range.start().abs_diff(*range.end());
        self.ranges += usize::from(span != 0 && span != u64::MAX >> spare);
        if let Some((first, earlier)) = seen.first(operand, value) {
            if (first.bits, earlier) != (operand.bits, value) {
                return Err(format!("{operand:?} is {value}, but {first:?} was {earlier}"));
            }
            self.equalities += usize::from(operand.is_output && first.is_output);
        }
        Ok(())
    }
}

#[test]
fn every_value_is_in_its_range_and_equals_those_with_its_number() {
    let mut checked = Checked::default();
    for seed in seeds() {
        let (mut text, mut rng) = (generate::kernel(seed), Rng::with_seed(!seed));
        let mut launch = Launch::new(&mut rng);
        // The guards are found in the specialised kernel, which has rotated loops and more
        // constants.
        if rng.bool() {
            text = Plan::new(parse(&text), launch.kind())
                .unwrap()
                .module(0, Processor::Cpu, None)
                .unwrap()
                .to_string();
        }
        let text = numbered(&text);
        let (machine, report) = (Machine::new(&text), RangeReport::of(&parse(&text)));
        let mut by_moment = HashMap::<_, Vec<_>>::new();
        for (index, &operand) in report.operands.iter().enumerate() {
            let moment = (operand.line as usize, operand.is_output);
            by_moment.entry(moment).or_default().push((index, operand));
        }
        for _ in 0..LAUNCHES {
            let (ranges, mut compared) = (report.ranges(&launch.on_host()), Vec::new());
            for _ in 0..THREADS {
                launch.contents = rng.u64(..);
                let (thread, mut seen) = (launch.thread(&mut rng), Seen::default());
                let check = |moment: Moment<'_>| {
                    if !moment.is_after {
                        seen.reach(moment.line);
                    }
                    let operands = by_moment.get(&(moment.line, moment.is_after));
                    for &(index, operand) in operands.into_iter().flatten() {
                        let Some(bits) = moment.operand(operand.position) else { continue };
                        if let Err(why) = checked.operand(&mut seen, operand, &ranges[index], bits)
                        {
                            panic!("seed {seed}: {why}\nin {thread:?} of {launch:?}\n{text}");
                        }
                    }
                };
                // How the thread ends is for the test of behaviour to judge.
                _ = machine.observe(&launch, &thread, &mut compared, check);
            }
            launch.change(&compared, &mut rng);
        }
    }
    let threads = seeds().count() * LAUNCHES * THREADS;
    assert!(checked.ranges.min(checked.equalities) >= threads, "too few checks: {checked:?}");
}
