//! Generates small packages and builds them as a user would.

mod checks;
mod codegen;
mod ecosystem;
mod embedding;
mod features;
mod inputs;
mod interrupted;
mod isolation;
mod llvm;
mod misuse;
mod open_instances;
mod paths;
mod program;
mod project;
mod rebuilds;
mod refusals;
mod sass;
mod setup;
mod signatures;
mod sources;
mod stand_in;
mod targets;
mod untried;
mod with_std;
