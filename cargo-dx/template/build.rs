//! Compiles the package's kernels for the GPU, when the feature `opencl` or `cuda` is on.

fn main() {
    dx_build::build()
}
