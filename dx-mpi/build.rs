//! Builds the kernels for the GPU.

fn main() {
    dx_build::build()
}
