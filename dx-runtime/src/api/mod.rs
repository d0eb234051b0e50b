//! The public handles. Each holds a [`Device`](crate::Device), and adds types, borrows and checks
//! of arguments to the layers below.

mod arguments;
pub mod buffer;
pub mod call;
mod copy;
pub mod cuda;
#[cfg(dx_cuda)]
mod cust;
pub mod device;
pub mod event;
mod foreign_stream;
pub mod function;
pub mod global;
pub mod interop;
mod launch;
pub mod module;
pub mod nd;
mod peers;
pub mod pinned;
pub mod queue;
mod realign;
pub mod replay;
pub mod rows;
mod transfer;
pub mod tune;
pub mod view;
