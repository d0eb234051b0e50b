//! The rows: for each, its data, dx's side, the peer's side and the check.

mod barrier;
mod hologram;
mod launch;
mod math;
mod matmul;
mod nbody;
mod plain;
mod primitive;
mod queues;
mod saxpy;
mod sha256;
mod solver;
mod spmv;
mod stencil;
mod stream;
mod transpose;

use crate::suite::Suite;

pub const ALL: &[fn(&mut Suite)] = &[
    stream::run,
    transpose::run,
    stencil::run,
    matmul::run,
    nbody::run,
    spmv::run,
    sha256::run,
    hologram::run,
    saxpy::run,
    plain::run,
    launch::run,
    queues::run,
    solver::run,
    primitive::run,
    barrier::run,
    math::run,
];

/// What most rows need.
mod prelude {
    pub use anyhow::Result;
    pub use dx_runtime::prelude::*;

    pub(crate) use crate::check::{self, close};
    pub(crate) use crate::data;
    pub(crate) use crate::peers::cpu::in_parts;
    pub use crate::peers::{Argument, Shape};
    pub use crate::race::{BOTH, Side, Step, Times};
    pub use crate::report::{Group, Peer};
    pub use crate::suite::{Groups, Suite};
    pub use crate::target::Target;
}
