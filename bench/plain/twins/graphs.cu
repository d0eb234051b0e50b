// The twins of ../src/kernels/graphs.rs.

#include "common.cuh"

KERNEL csr_vector(const int *__restrict__ starts, const int *__restrict__ columns,
                  const double *__restrict__ values, const double *__restrict__ x,
                  double *__restrict__ y, int rows) {
    int row = global_x() / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    double sum = 0;
    for (int i = starts[row] + lane; i < starts[row + 1]; i += 32) sum += values[i] * x[columns[i]];
    sum = warp_reduce(sum, Add());
    if (lane == 0) y[row] = sum;
}

KERNEL pagerank(const int *__restrict__ starts, const int *__restrict__ sources,
                const int *__restrict__ degrees, const float *__restrict__ old,
                float *__restrict__ next, int nodes) {
    int node = global_x();
    if (node >= nodes) return;
    float sum = 0;
    for (int link = starts[node]; link < starts[node + 1]; link++) {
        int from = sources[link];
        sum += old[from] / degrees[from];
    }
    next[node] = 0.15f / nodes + 0.85f * sum;
}

KERNEL bfs_level(unsigned depth, const int *__restrict__ starts, const int *__restrict__ targets,
                 unsigned *__restrict__ levels, int nodes) {
    int node = global_x();
    if (node >= nodes || levels[node] != depth) return;
    for (int edge = starts[node], end = starts[node + 1]; edge < end; edge++)
        atomicMin(&levels[targets[edge]], depth + 1);
}
