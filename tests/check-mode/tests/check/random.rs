//! Random programs, checked against a brute-force model of happens-before.

use dx_check_mode::others::{interpret, op};
use dx_runtime::check::Element;
use dx_runtime::prelude::*;

use crate::queue;

const THREADS: usize = 40;
/// Few threads touch cells, so that many programs have no race. They are in two warps.
const ACTIVE: [usize; 5] = [0, 1, 2, 31, 33];

/// One instruction of `interpret` for each thread of a block.
type Round = [[u32; 2]; THREADS];

/// The model: the cell and the two threads, by global index, of every race.
fn races(blocks: &[Vec<Round>]) -> Vec<(usize, [usize; 2])> {
    let (mut accesses, mut races) = (Vec::<(usize, [u32; 2])>::new(), Vec::new());
    for (block, rounds) in blocks.iter().enumerate() {
        // For each thread, a bit for each access that happens before its next instruction.
        let mut known = [0u128; THREADS];
        for round in rounds {
            let before = known;
            for (t, &[op, operand]) in round.iter().enumerate() {
                let meets =
                    |u: &usize| round[*u] == round[t] && (op == op::BARRIER || u / 32 == t / 32);
                if op == op::BARRIER || op == op::SYNC {
                    known[t] = (0..THREADS).filter(meets).fold(0, |all, u| all | before[u]);
                } else if op == op::READ || op == op::WRITE {
                    let own = block * THREADS + t;
                    for (i, &(other, [theirs, cell])) in accesses.iter().enumerate() {
                        let clash = cell == operand && (op == op::WRITE || theirs == op::WRITE);
                        if clash && known[t] >> i & 1 == 0 {
                            races.push((cell as usize, [other.min(own), other.max(own)]));
                        }
                    }
                    known[t] |= 1 << accesses.len();
                    accesses.push((own, [op, operand]));
                }
            }
        }
    }
    races
}

/// Runs the program, and returns the race that check mode reports, in the form of [`races`].
fn found(queue: &Queue, blocks: &[Vec<Round>]) -> Option<(usize, [usize; 2])> {
    let row =
        |rounds: &Vec<Round>, t: usize| rounds.iter().map(|round| round[t]).collect::<Vec<_>>();
    let rows = blocks.iter().flat_map(|rounds| (0..THREADS).flat_map(move |t| row(rounds, t)));
    let program = queue.upload(&rows.collect::<Vec<_>>()).unwrap();
    let args = (&program, &mut queue.zeros(4).unwrap());
    queue.launch(Launch::new(blocks.len(), THREADS), interpret, args).unwrap();
    let finding = queue.wait().err()?.finding().unwrap().clone();
    let Some(Element::Parameter { index, .. }) = finding.element else { panic!("{finding}") };
    let steps = [finding.first, finding.second.unwrap()];
    let [a, b] = steps.map(|step| step.block.x * THREADS + step.thread.x);
    Some((index, [a.min(b), a.max(b)]))
}

fn round(rng: &mut fastrand::Rng) -> Round {
    let mut round = [[op::SKIP, 0]; THREADS];
    match rng.u8(..16) {
        0 => round.fill([op::BARRIER, 0]),
        1..9 => {
            let lanes: Vec<_> = ACTIVE[..4].iter().filter(|_| rng.u8(..4) != 0).collect();
            let mask = lanes.iter().fold(0, |mask, &lane| mask | 1 << lane);
            let op = if rng.u8(..8) == 0 { op::BALLOT } else { op::SYNC };
            lanes.into_iter().for_each(|&lane| round[lane] = [op, mask]);
        }
        9..11 => round[rng.choice(ACTIVE).unwrap()] = [op::WRITE, rng.u32(..4)],
        _ => (0..2).for_each(|_| round[rng.choice(ACTIVE).unwrap()] = [op::READ, rng.u32(..4)]),
    }
    round
}

#[test]
fn a_race_is_reported_exactly_when_there_is_one() {
    let (queue, mut racy) = (queue(), 0);
    for seed in 0..3000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (count, len) = rng.choice([(1, 12), (1, 30), (1, 30), (3, 4)]).unwrap();
        let blocks: Vec<Vec<_>> =
            (0..count).map(|_| (0..len).map(|_| round(&mut rng)).collect()).collect();
        let (races, found) = (races(&blocks), found(&queue, &blocks));
        let agree = found.map_or(races.is_empty(), |race| races.contains(&race));
        assert!(agree, "seed {seed} gives {found:?}, and has {races:?}");
        racy += usize::from(found.is_some());
    }
    assert!((500..2500).contains(&racy), "{racy} programs have a race");
}

#[test]
fn one_early_reader_is_remembered_among_thousands_of_reads() {
    let by = |threads: std::ops::Range<usize>, step| -> Round {
        std::array::from_fn(|t| if threads.contains(&t) { step } else { [op::SKIP, 0] })
    };
    let (read, queue) = ([op::READ, 0], queue());
    for (from, want) in [(0, None), (1, Some((0, [0, 5])))] {
        let mut rounds = vec![by(0..1, read)];
        rounds.extend([by(1..32, read), by(1..32, [op::BALLOT, !1])].repeat(200));
        rounds.extend([by(from..32, [op::SYNC, !0 << from]), by(5..6, [op::WRITE, 0])]);
        assert_eq!(found(&queue, &[rounds]), want);
    }
}
