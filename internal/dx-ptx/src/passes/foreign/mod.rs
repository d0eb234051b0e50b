//! The passes that make another compiler's kernel into a dx kernel, for the OpenCL lowering.

pub mod guard_static_writes;
pub mod pack_arguments;
pub mod refuse_instructions;
pub mod report_traps;
