//! One row on one device.

use std::any::Any;
use std::cell::{OnceCell, RefCell};

use anyhow::{Context, Result};
use fastrand::Rng;

use super::operand::Operand;
use crate::peers::twins::Math;
use crate::peers::{Argument, Handle, Shape};
use crate::race::{Side, Step};
use crate::suite::Scale;
use crate::target::Target;

/// The contents of a row's outputs. The first side that runs sets them, and the others must match.
pub type Expected = OnceCell<Vec<Box<dyn Any>>>;

/// What a row's function makes its data with, and passes to `race!`.
pub struct Trial<'a> {
    pub target: &'a Target,
    /// It always starts from one seed, so every device gets the same data.
    pub rng: RefCell<Rng>,
    /// `None` where dx runs alone.
    twin: Option<Handle>,
    pub math: Math,
    expected: &'a Expected,
}

/// Checks and times a kernel and its twin: `race!(trial, shape, file::kernel(arguments), [sizes])`.
///
/// Both get the arguments, which are names of [`Operand`]s. The twin then gets the sizes as `int`s,
/// because its pointers carry no lengths. A list of names before the kernel goes to the twin alone,
/// ahead of the arguments: the sizes that a flat kernel takes and its array form does not.
macro_rules! race {
    (
        $trial:ident,
        $shape:expr,
        $([$($leading:ident),*],)?
        $file:ident::$kernel:ident($($argument:ident),*),
        $sizes:expr
    ) => {{
        use $crate::race::{Side, Step};
        use $crate::work::plain::operand::ForDx;

        let (shape, sizes, target) = ($shape, $sizes, $trial.target);
        $(let mut $argument = $argument;)*
        target.race($trial.sides(), |step| match step {
            Step::Run(Side::Dx) => {
                let arguments = ($(ForDx::for_dx(&mut $argument),)*);
                Ok(target.queue.launch(shape.launch(), $file::$kernel, arguments)?)
            }
            _ => {
                $($(let mut $leading = $leading;)*)?
                $trial.step(step, shape, &mut [$($(&mut $leading,)*)? $(&mut $argument),*], &sizes)
            }
        })
    }};
}
pub(super) use race;

impl<'a> Trial<'a> {
    pub fn new(
        target: &'a Target,
        twin: Option<Handle>,
        math: Math,
        expected: &'a Expected,
    ) -> Self {
        Self { target, rng: RefCell::new(Rng::with_seed(1)), twin, math, expected }
    }

    /// The row's sizes on a GPU, or those for `--quick`.
    pub fn sizes<const N: usize>(&self, gpu: [usize; N], quick: [usize; N]) -> [usize; N] {
        if self.target.scale == Scale::Quick { quick } else { gpu }
    }

    /// The twin goes first, so that its results are the expected ones.
    pub fn sides(&self) -> &'static [Side] {
        if self.twin.is_some() { &[Side::Peer, Side::Dx] } else { &[Side::Dx] }
    }

    /// Every step of a race but dx's launch, which needs the types of the arguments.
    pub fn step(
        &self,
        step: Step,
        shape: Shape,
        operands: &mut [&mut dyn Operand],
        sizes: &[usize],
    ) -> Result<()> {
        let queue = &self.target.queue;
        match step {
            Step::Poison => operands.iter_mut().try_for_each(|operand| operand.poison(queue)),
            Step::Restore => operands.iter_mut().try_for_each(|operand| operand.restore(queue)),
            Step::Run(_) => self.launch_twin(shape, operands, sizes),
            Step::Check(_) => self.check(operands),
        }
    }

    fn launch_twin(
        &self,
        shape: Shape,
        operands: &[&mut dyn Operand],
        sizes: &[usize],
    ) -> Result<()> {
        let operands = operands.iter().map(|operand| operand.for_twin(self.target));
        let sizes = sizes.iter().map(|&size| Ok(Argument::size(size)));
        let arguments: Vec<_> = operands.chain(sizes).collect::<Result<_>>()?;
        let (twin, (driver, queue)) = self.twin.zip(self.target.driver()).context("no twin")?;
        // SAFETY: a twin takes its kernel's arguments and then the row's sizes. It touches the same
        // elements as its kernel, whose bounds checks pass on this data.
        unsafe { driver.launch(queue, twin, shape, &arguments) }
    }

    fn check(&self, operands: &[&mut dyn Operand]) -> Result<()> {
        let queue = &self.target.queue;
        let Some(expected) = self.expected.get() else {
            let results = operands.iter().map(|operand| operand.results(queue));
            let results = results.collect::<Result<_>>()?;
            self.expected.get_or_init(|| results);
            return Ok(());
        };
        for (index, (operand, expected)) in operands.iter().zip(expected).enumerate() {
            operand.compare(queue, &**expected).with_context(|| format!("argument {index}"))?;
        }
        Ok(())
    }
}
