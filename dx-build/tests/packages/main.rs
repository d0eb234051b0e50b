//! Generates small packages and builds them as a user would.

mod checks;
mod codegen;
mod embedding;
mod inputs;
mod interrupted;
mod isolation;
mod llvm;
mod misuse;
mod paths;
mod project;
mod rebuilds;
mod refusals;
mod sass;
mod setup;
mod signatures;
mod sources;
mod stand_in;
mod untried;
mod with_std;
