//! Choosing what to claim about a kernel, and the steps that would prove it.

use std::collections::{HashMap, HashSet};

use super::step::{Relation, Step};
use super::{MOST_STEPS, Proof, Proven};
use crate::analysis::graph::can_return;
use crate::analysis::values::{Expressions, Node, Operation, Value, Values, Walked};
use crate::ir::{BlockId, End, Function, InstId, IntOp, Op};

/// Each block has steps of its own, so without a limit their number could be quadratic.
const MOST_TRIED: usize = 64 * MOST_STEPS;

pub struct Plan {
    pub proof: Proof,
    /// In the order of the code.
    pub sites: Vec<Site>,
}

pub struct Site {
    pub block: BlockId,
    pub claim: Claim,
    /// Its bit in [`Proven`].
    pub number: usize,
}

#[derive(Clone, Copy)]
pub enum Claim {
    /// The block's branch never leads to a panic, but always here.
    GoesTo(BlockId),
    /// The operands of the instruction in this place fit in 32 bits.
    Narrow(InstId),
}

impl Plan {
    pub fn of(function: &Function) -> Option<Self> {
        let Values { expressions, blocks } = Values::of(function)?;
        let may_return = can_return(function);
        let (mut steps, mut claims, mut sites) = (Steps::default(), Vec::new(), Vec::new());
        for (block, walked) in blocks.iter_enumerated().filter(|&(id, _)| may_return[id]) {
            let Some(Walked { given, wide, branch, .. }) = walked else { continue };
            if steps.all.len() > MOST_TRIED {
                break;
            }
            let mut bounds = Bounds::new(&expressions, &mut steps, given);
            let mut goals = Vec::new();
            for &(place, operands) in wide {
                let op = &function.blocks[block][place].op;
                let signed = !matches!(op, Op::Int(IntOp::Div | IntOp::Rem, _));
                let both = operands.map(|operand| bounds.of(operand));
                goals.push((Claim::Narrow(place), bounds.steps.add(Step::Fit { signed, both })));
            }
            if let (Some(branch), End::Branch(_, [yes, no])) =
                (*branch, &function.blocks[block].end)
                && may_return[*yes] != may_return[*no]
            {
                let (target, wanted) = if may_return[*yes] { (*yes, 1) } else { (*no, 0) };
                let (branch, wanted) =
                    (bounds.of(branch), bounds.steps.add(Step::Constant(wanted)));
                let goal = bounds.steps.add(Step::Apply(Operation::Equal, branch, wanted));
                goals.push((Claim::GoesTo(target), goal));
            }
            for (claim, goal) in goals.into_iter().filter(|&(_, goal)| !steps.all[goal].1) {
                let number = claims.iter().position(|&known| known == goal).unwrap_or(claims.len());
                if number < Proven::BITS as usize {
                    claims.extend((number == claims.len()).then_some(goal));
                    sites.push(Site { block, claim, number });
                }
            }
        }
        let proof = steps.needed_for(claims);
        sites.retain(|site| site.number < proof.claims.len());
        Some(Self { proof, sites })
    }
}

#[derive(Default)]
struct Steps {
    /// Each with whether it is hopeless: as good as anything, in every launch.
    all: Vec<(Step, bool)>,
    known: HashMap<Step, usize>,
}

impl Steps {
    fn add(&mut self, mut step: Step) -> usize {
        use Operation::{And, Min, Remainder};
        let hopeless = |step: &mut usize| self.all[*step].1;
        let is_hopeless = match step {
            Step::Anything => true,
            Step::Apply(And | Min | Remainder(_), ..)
            | Step::Given(_, Relation::Below { .. }, _)
            | Step::GivenSum { .. } => step.inputs().into_iter().all(hopeless),
            Step::Given(a, ..) => self.all[a].1,
            _ => step.inputs().into_iter().any(hopeless),
        };
        *self.known.entry(step).or_insert_with(|| {
            self.all.push((step, is_hopeless));
            self.all.len() - 1
        })
    }

    /// The proof of as many of these claims as fit, from the first.
    fn needed_for(&self, claims: Vec<usize>) -> Proof {
        let (mut proof, mut places) = (Proof::default(), HashMap::new());
        for claim in claims {
            let (before, place) = (proof.steps.len(), self.copy(claim, &mut proof, &mut places));
            if proof.steps.len() > MOST_STEPS {
                proof.steps.truncate(before);
                break;
            }
            proof.claims.push(place);
        }
        proof
    }

    fn copy(&self, old: usize, proof: &mut Proof, places: &mut HashMap<usize, usize>) -> usize {
        if let Some(&place) = places.get(&old) {
            return place;
        }
        let mut step = self.all[old].0;
        step.inputs().into_iter().for_each(|input| *input = self.copy(*input, proof, places));
        proof.steps.push(step);
        *places.entry(old).or_insert(proof.steps.len() - 1)
    }
}

impl Step {
    fn inputs(&mut self) -> Vec<&mut usize> {
        match self {
            Self::Apply(_, a, b)
            | Self::Either(a, b)
            | Self::Given(a, _, b)
            | Self::GivenSum { value: a, sum: b, .. }
            | Self::Fit { both: [a, b], .. } => vec![a, b],
            Self::Constant(_) | Self::Argument { .. } | Self::Index(_) | Self::Anything => vec![],
        }
    }
}

/// The latest comparisons are the likeliest to matter, and a limit keeps the work linear.
const MOST_RELATIONS: usize = 64;

/// Makes the steps for values in one block, where the branches that led to it are known.
struct Bounds<'a> {
    expressions: &'a Expressions,
    steps: &'a mut Steps,
    relations: Vec<(Value, Relation, Value)>,
    /// By whether the relations were used.
    made: HashMap<(Value, bool), usize>,
}

impl<'a> Bounds<'a> {
    fn new(expressions: &'a Expressions, steps: &'a mut Steps, given: &[(Value, bool)]) -> Self {
        let (mut relations, mut pending) = (Vec::new(), given.to_vec());
        let mut seen = HashSet::new();
        while let Some((predicate, holds)) =
            pending.pop().filter(|_| relations.len() < MOST_RELATIONS)
        {
            if !seen.insert((predicate, holds)) {
                continue;
            }
            let Node::Apply(operation, a, b) = expressions.node(predicate) else { continue };
            let is_zero = expressions.as_constant(b) == Some(0);
            match (operation, holds) {
                (Operation::Less { signed }, strictly) => {
                    let (small, large) = if strictly { (a, b) } else { (b, a) };
                    relations.push((small, Relation::Below { signed, strictly }, large));
                    relations.push((large, Relation::Above { signed, strictly }, small));
                }
                // Here a predicate is any number, and holds if it is not zero.
                (Operation::And, true) => pending.extend([(a, true), (b, true)]),
                (Operation::Equal, _) => {
                    pending.extend(is_zero.then_some((a, !holds)));
                    relations.extend((!holds).then_some((a, Relation::Unlike, b)));
                }
                _ => {}
            }
        }
        Self { expressions, steps, relations, made: HashMap::new() }
    }

    fn of(&mut self, value: Value) -> usize {
        self.make(value, true)
    }

    fn make(&mut self, value: Value, related: bool) -> usize {
        if let Some(&step) = self.made.get(&(value, related)) {
            return step;
        }
        let step = match self.expressions.node(value) {
            Node::Constant(number) => return self.steps.add(Step::Constant(number)),
            Node::Argument { offset, bits } => {
                return self.steps.add(Step::Argument { offset, bits });
            }
            Node::Index(special) => Step::Index(special),
            Node::Unknown(_) => Step::Anything,
            Node::Apply(operation, a, b) => {
                Step::Apply(operation, self.make(a, related), self.make(b, related))
            }
            Node::Either(a, b, _) => Step::Either(self.make(a, related), self.make(b, related)),
        };
        let step = self.steps.add(step);
        let step = if related { self.tighten(value, step) } else { step };
        *self.made.entry((value, related)).or_insert(step)
    }

    /// Applies the relations of a value, and of its sums with a constant.
    fn tighten(&mut self, value: Value, mut step: usize) -> usize {
        for i in 0..self.relations.len() {
            let (subject, relation, other) = self.relations[i];
            if subject == value {
                let given = Step::Given(step, relation, self.make(other, false));
                step = self.steps.add(given);
            } else if let Node::Apply(Operation::Add(bits), a, b) = self.expressions.node(subject)
                && let Some(term) = self.expressions.as_constant(b).filter(|_| a == value)
            {
                let given =
                    Step::Given(self.make(subject, false), relation, self.make(other, false));
                let sum = self.steps.add(given);
                step = self.steps.add(Step::GivenSum { value: step, term, bits, sum });
            }
        }
        step
    }
}
