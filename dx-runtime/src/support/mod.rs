//! Small functions that any layer may use.

mod mutex;
pub mod testing;
mod variable;

pub use mutex::lock;
pub use variable::variable;
