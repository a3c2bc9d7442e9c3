// Kernels with two loops over long rows. Those named again_* read the same data in both.
constexpr int THREADS = 256, HALF = 16384;

__device__ float total_of(float value) {
    __shared__ float total;
    total = 0;
    __syncthreads();
    for (int distance = 16; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(0xffffffff, value, distance);
    }
    if (threadIdx.x % 32 == 0) {
        atomicAdd(&total, value);
    }
    __syncthreads();
    return total;
}

__device__ void scale_by_sum(const float *summed, const float *scaled, float *out, int n) {
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += THREADS) {
        sum += summed[i];
    }
    sum = total_of(sum);
    for (int i = threadIdx.x; i < n; i += THREADS) {
        out[i] = scaled[i] * sum;
    }
}

__global__ void again_plain(const float *x, float *y, int n) {
    size_t row = size_t(blockIdx.x) * n;
    scale_by_sum(x + row, x + row, y + row, n);
}

__global__ void again_clamped(const float *x, float *y, int n) {
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        sum += x[blockIdx.x * n + min(i, n - 2)];
    }
    sum = total_of(sum);
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
        y[blockIdx.x * n + i] = x[blockIdx.x * n + min(i, n - 2)] * sum;
    }
}

__global__ void again_stored(const float *__restrict__ x, float *y, int n) {
    size_t row = size_t(blockIdx.x) * n;
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += THREADS) {
        sum += y[row + i] = __expf(x[row + i]);
    }
    sum = total_of(sum);
    for (int i = threadIdx.x; i < n; i += THREADS) {
        y[row + i] *= sum;
    }
}

__global__ void two_halves(const float *x, float *y, int n) {
    size_t row = size_t(blockIdx.x) * n;
    scale_by_sum(x + 2 * row, x + 2 * row + n, y + row, n);
}

__global__ void two_fixed_halves(const float *x, float *y, int) {
    size_t row = size_t(blockIdx.x) * HALF;
    scale_by_sum(x + 2 * row, x + 2 * row + HALF, y + row, HALF);
}

__global__ void two_rows(const float *x, float *y, int n) {
    size_t row = size_t(blockIdx.x) * n;
    scale_by_sum(x + row, x + row + size_t(gridDim.x) * n, y + row, n);
}

__global__ void two_arms(const float *x, float *y, int n) {
    size_t row = size_t(blockIdx.x) * n;
    if (blockIdx.x % 2) {
        for (int i = threadIdx.x; i < n; i += THREADS) {
            y[row + i] = __expf(x[row + i]);
        }
    } else {
        for (int i = threadIdx.x; i < n; i += THREADS) {
            y[row + i] = __sinf(x[row + i]);
        }
    }
}

template <int UNROLLED> __global__ void again_in_heads(const float *x, float *y, int n) {
#pragma unroll UNROLLED
    for (int head = 0; head < 4; head++) {
        size_t row = (size_t(blockIdx.x) * 4 + head) * n;
        scale_by_sum(x + row, x + row, y + row, n);
    }
}
template __global__ void again_in_heads<1>(const float *, float *, int);
template __global__ void again_in_heads<4>(const float *, float *, int);

// Neighbouring blocks change the row between the passes.
__global__ void changed_meanwhile(float *x, float *y, int n) {
    size_t row = size_t(blockIdx.x) * n;
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += THREADS) {
        sum += x[row + i];
    }
    atomicAdd(x + row + n + threadIdx.x, total_of(sum));
    for (int i = threadIdx.x; i < n; i += THREADS) {
        y[row + i] = x[row + i];
    }
}

__global__ void shared_rows(const float *x, float *y, int n) {
    const float *row = x + size_t(blockIdx.x / 512) * n;
    scale_by_sum(row, row, y + size_t(blockIdx.x) * n, n);
}
