//! The host's side of a case. A `check` module imports all of it.

#[macro_use]
mod case;
#[macro_use]
mod child;
mod compare;
mod devices;
#[macro_use]
mod fault;
pub mod inputs;

pub use std::borrow::ToOwned;
pub use std::string::{String, ToString};
pub use std::vec::Vec;
pub use std::{format, vec};

pub use dx_runtime::prelude::*;
pub use dx_runtime::{ErrorKind, Operation};

pub use case::{Case, Check, Stop};
pub use child::{Child, Printed};
pub use compare::{UNTOUCHED, rejected, same};
pub use devices::{is_pocl, opened_again};
pub use fault::{Source, on_a_new_thread, panic_of};
