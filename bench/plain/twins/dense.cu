// The twins of ../src/kernels/dense.rs.

#include "common.cuh"

KERNEL matmul_naive(int k, const float *__restrict__ a, const float *__restrict__ b,
                    float *__restrict__ c, int n, int m) {
    int col = global_x(), row = global_y();
    if (col >= n || row >= m) return;
    float sum = 0;
    for (int p = 0; p < k; p++) sum += a[row * k + p] * b[p * n + col];
    c[row * n + col] = sum;
}

KERNEL gemv_f16(int rows, int cols, const __half *__restrict__ a, const __half *__restrict__ x,
                __half *__restrict__ y) {
    int row = global_x() / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    float sum = 0;
    for (int c = lane; c < cols; c += 32)
        sum += __half2float(a[row * cols + c]) * __half2float(x[c]);
    sum = warp_reduce(sum, Add());
    if (lane == 0) y[row] = __float2half(sum);
}

KERNEL gemv_transposed(const float *__restrict__ a, const float *__restrict__ x,
                       float *__restrict__ y, int rows, int cols) {
    int col = global_x();
    if (col >= cols) return;
    float sum = 0;
    for (int row = 0; row < rows; row++) sum += a[row * cols + col] * x[row];
    y[col] = sum;
}

KERNEL syrk(int k, float alpha, float beta, const float *__restrict__ a, float *__restrict__ c,
            int n) {
    int col = global_x(), row = global_y();
    if (row >= n || col > row) return;
    float sum = 0;
    for (int p = 0; p < k; p++) sum += a[row * k + p] * a[col * k + p];
    c[row * n + col] = alpha * sum + beta * c[row * n + col];
}

KERNEL covariance(int samples, const double *__restrict__ data, const double *__restrict__ means,
                  double *__restrict__ out, int n) {
    int j = global_x(), i = global_y();
    if (j >= n || i >= n) return;
    double sum = 0;
    for (int s = 0; s < samples; s++)
        sum += (data[s * n + i] - means[i]) * (data[s * n + j] - means[j]);
    out[i * n + j] = sum / (samples - 1);
}

KERNEL back_substitute(int n, int cols, const float *__restrict__ u, const float *__restrict__ b,
                       float *__restrict__ x) {
    int col = global_x();
    if (col >= cols) return;
    for (int i = n - 1; i >= 0; i--) {
        float rest = b[i * cols + col];
        for (int j = i + 1; j < n; j++) rest -= u[i * n + j] * x[j * cols + col];
        x[i * cols + col] = rest / u[i * n + i];
    }
}

KERNEL min_plus(int n, const float *__restrict__ a, const float *__restrict__ b,
                float *__restrict__ out) {
    __shared__ float a_tile[16][16], b_tile[16][16];
    int tx = threadIdx.x, ty = threadIdx.y, col = global_x(), row = global_y();
    float best = INFINITY;
    for (int start = 0; start < n; start += 16) {
        int a_col = start + tx, b_row = start + ty;
        a_tile[ty][tx] = row < n && a_col < n ? a[row * n + a_col] : INFINITY;
        b_tile[ty][tx] = b_row < n && col < n ? b[b_row * n + col] : INFINITY;
        __syncthreads();
        for (int p = 0; p < 16; p++) best = fminf(best, a_tile[ty][p] + b_tile[p][tx]);
        __syncthreads();
    }
    if (row < n && col < n) out[row * n + col] = best;
}

KERNEL cholesky_solve(float damping, const float *__restrict__ a, const float *__restrict__ b,
                      float *__restrict__ x, int count) {
    int system = global_x();
    if (system >= count) return;
    float l[6][6], y[6];
    for (int i = 0; i < 6; i++) {
        for (int j = 0; j <= i; j++) {
            float sum = a[(i * 6 + j) * count + system];
            for (int k = 0; k < j; k++) sum -= l[i][k] * l[j][k];
            l[i][j] = i == j ? sqrtf(sum + damping) : sum / l[j][j];
        }
    }
    for (int i = 0; i < 6; i++) {
        float sum = b[i * count + system];
        for (int k = 0; k < i; k++) sum -= l[i][k] * y[k];
        y[i] = sum / l[i][i];
    }
    for (int i = 5; i >= 0; i--) {
        for (int k = i + 1; k < 6; k++) y[i] -= l[k][i] * y[k];
        y[i] /= l[i][i];
    }
    for (int i = 0; i < 6; i++) x[system * 6 + i] = y[i];
}
