//! Steps that confine a value to a small range, and steps that then spread it over its whole type.
//!
//! LLVM marks such arithmetic `nsw` or `nuw`, and its riskiest rewrites rely on those flags. Random
//! operands would hardly ever earn one.

use super::chain::{Operand, Step};
use super::integer::Type;
use super::{Writer, forms};

/// The least and the greatest value. They only guide the choice of constants.
#[derive(Clone, Copy)]
pub struct Bounds {
    low: i128,
    high: i128,
}

impl Bounds {
    /// The range of an integer of `bits` bits.
    pub fn of(signed: bool, bits: u32) -> Self {
        let ty = Type::new(signed, bits);
        Self { low: ty.min(), high: ty.max() }
    }
}

fn step(form: &'static str, number: i128) -> Step {
    Step::Apply(form, Operand::Constant(number))
}

impl Writer {
    /// A part of the type's range, which is often only two or three values.
    pub fn small_range(&mut self, ty: Type) -> Bounds {
        let signed = ty.signed && !self.one_in(4);
        match self.rng.u8(..6) {
            0 | 1 => Bounds::of(signed, 1),
            2 => Bounds {
                low: -self.rng.i128(0..=4) * i128::from(signed),
                high: self.rng.i128(1..=9),
            },
            3 | 4 => Bounds::of(signed, self.rng.u32(2..8)),
            _ => Bounds::of(signed, self.rng.u32(2..ty.bits)),
        }
    }

    /// Steps that leave only values within `target`: a coarse one, and clamps if it is too coarse.
    pub fn confine(&mut self, ty: Type, target: Bounds) -> Vec<Step> {
        let magnitude = target.high.max(-target.low);
        let bits = (magnitude.ilog2() + 1).min(ty.bits - 1);
        let (mut steps, reached) = match self.rng.u8(..8) {
            0 => (Vec::new(), Bounds::of(ty.signed, ty.bits)),
            1..4 if target.low == 0 => {
                let reached = Bounds::of(false, bits);
                (vec![step(forms::AND, reached.high)], reached)
            }
            1..6 if magnitude < ty.max() => {
                let reached = Bounds { low: ty.min().max(-magnitude), high: magnitude };
                (vec![step(forms::REMAINDER, magnitude + 1)], reached)
            }
            _ => {
                let bits = bits + u32::from(ty.signed && bits + 1 < ty.bits && self.rng.bool());
                (
                    vec![step(forms::SHIFT_RIGHT, (ty.bits - bits).into())],
                    Bounds::of(ty.signed, bits),
                )
            }
        };
        if reached.high > target.high {
            steps.push(step(forms::MIN, target.high));
        }
        if reached.low < target.low {
            steps.push(step(forms::MAX, target.low));
        }
        steps
    }

    /// A step that takes values within `from` to values within `ty`, often only just, or else only
    /// just beyond it.
    pub fn fill(&mut self, ty: Type, from: Bounds) -> Step {
        let Bounds { low, high } = from;
        let fits = |&amount: &u32| low >= ty.min() >> amount && high <= ty.max() >> amount;
        let room = (0..ty.bits.min(127)).take_while(fits).last().unwrap_or(0);
        let (min, max) = (ty.min(), ty.max());
        let (form, least, most) = match self.rng.u8(..8) {
            0..3 if room > 0 => (forms::SHIFT_LEFT, 1, room.into()),
            3 if room > 0 => (forms::MULTIPLY, 2, 1 << room),
            4 => (forms::ADD, min.saturating_sub(low), max.saturating_sub(high)),
            _ => (forms::SUBTRACT_FROM, min.saturating_add(high), max.saturating_add(low)),
        };
        let is_scale = [forms::SHIFT_LEFT, forms::MULTIPLY].contains(&form);
        let number = match self.rng.u8(..8) {
            0 => most.saturating_add(1),
            1 => most,
            2..6 if is_scale => most,
            _ => self.rng.i128(least.min(most)..=most),
        };
        step(form, number)
    }
}
