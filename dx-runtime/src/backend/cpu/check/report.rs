//! Putting a fault in the user's terms.

use dx_std::__private::watch::{Atomically, Source};
use dx_std::__private::{Instance, On};

use super::super::executor::position;
use super::order::Order;
use super::region::{Fault, How, Name, Region};
use super::stamp::Stamp;
use super::waits::Waiter;
use crate::check::{Action, Element, Finding, FindingKind, Step};
use crate::types::parameter::named_types;
use crate::types::shape::Shape;
use crate::{Error, Location};

pub struct Reporter {
    pub kernel: &'static Instance,
    pub shape: Shape,
}

impl Reporter {
    /// The error for an access to an element of `bytes` bytes, which starts at `address`.
    pub fn access(
        &self,
        fault: Fault,
        (stamp, how): (Stamp, How),
        (region, address, bytes): (&Region, usize, usize),
        order: &Order,
    ) -> Error {
        let index = (address - region.start) / bytes;
        let element = Some(match region.name {
            Name::Parameter(slot) => {
                let mut names = named_types(self.kernel.parameters);
                let parameter = slot + names.len() - self.kernel.signature.slots().len();
                let (name, _) = names.swap_remove(parameter);
                Element::Parameter { name, index }
            }
            Name::Shared { source, .. } => Element::Shared { location: location(source), index },
        });
        let step =
            |it: Stamp, action| self.step(order.block_of(it), it.thread(), action, it.source());
        let reads = matches!(how, How::Read | How::Atomic(Atomically::Load));
        match fault {
            Fault::Unwritten => {
                self.error(FindingKind::Unwritten, element, step(stamp, Action::Read), None)
            }
            Fault::Race(earlier, action) => {
                let own = step(stamp, if reads { Action::Read } else { Action::Write });
                self.error(FindingKind::Race, element, step(earlier, action), Some(own))
            }
        }
    }

    pub fn waiters(&self, kind: FindingKind, block: usize, both: [Waiter; 2]) -> Error {
        let [first, second] = both.map(|Waiter { thread, on, source, .. }| {
            let action = if on == On::Barrier { Action::Barrier } else { Action::Warp };
            self.step(block, thread, action, source)
        });
        self.error(kind, None, first, Some(second))
    }

    fn step(&self, block: usize, thread: usize, action: Action, source: Source) -> Step {
        let (block, thread) =
            (position(block, self.shape.grid), position(thread, self.shape.block));
        Step { block, thread, action, location: location(source) }
    }

    fn error(
        &self,
        kind: FindingKind,
        element: Option<Element>,
        first: Step,
        second: Option<Step>,
    ) -> Error {
        Error::found(Finding { kind, kernel: self.kernel.path.to_owned(), element, first, second })
    }
}

fn location(source: Source) -> Location {
    Location { file: source.file().to_owned(), line: source.line(), column: source.column() }
}
