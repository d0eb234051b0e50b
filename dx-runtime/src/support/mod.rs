//! Small functions that any layer may use.

pub mod console;
mod mutex;
pub mod testing;
mod variable;
mod weak_list;

pub use mutex::lock;
pub use variable::{is_switched_on, variable};
pub use weak_list::WeakList;
