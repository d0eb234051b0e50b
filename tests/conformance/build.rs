//! Compiles the suite's kernels for the GPU.

fn main() {
    dx_build::build()
}
