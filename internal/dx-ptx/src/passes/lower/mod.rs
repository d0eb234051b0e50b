//! The passes that turn rustc's PTX into self-contained kernels with no markers.

pub mod allocate_shared;
pub mod find_kernels;
pub mod inline;
pub mod move_shared_statics;
pub mod number_functions;
pub mod promote_params;
pub mod report_aborts;
pub mod resolve_markers;
