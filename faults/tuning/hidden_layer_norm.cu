// Layer normalization of wide hidden states: the mean, then the variance, then scale and bias.
//
// kind: fault
// rule: repeated-pass
// at: squares += squared_distance(x[c], mean);
// at: y[c] = affine(x[c], mean, rstd
#include "../harness.cuh"

constexpr int HIDDEN = 16384, QUADS = HIDDEN / 4;
constexpr float EPSILON = 1e-5f;

template <int THREADS> __device__ float block_total(float value, float *partial) {
    for (int mask = 16; mask > 0; mask >>= 1) {
        value += __shfl_xor_sync(~0u, value, mask);
    }
    if (threadIdx.x % 32 == 0) {
        partial[threadIdx.x / 32] = value;
    }
    __syncthreads();
    float total = 0.0f;
    for (int w = 0; w < THREADS / 32; w++) {
        total += partial[w];
    }
    return total;
}

__device__ float squared_distance(float4 v, float mean) {
    float a = v.x - mean, b = v.y - mean, c = v.z - mean, d = v.w - mean;
    return a * a + b * b + c * c + d * d;
}

__device__ float4 affine(float4 v, float mean, float rstd, float4 g, float4 b) {
    return make_float4((v.x - mean) * rstd * g.x + b.x, (v.y - mean) * rstd * g.y + b.y,
                       (v.z - mean) * rstd * g.z + b.z, (v.w - mean) * rstd * g.w + b.w);
}

__global__ void hidden_layer_norm(const float4 *__restrict__ x, const float4 *__restrict__ gamma,
                                  const float4 *__restrict__ beta, float4 *__restrict__ y) {
    __shared__ float partial[2][8];
    x += size_t(blockIdx.x) * QUADS;
    y += size_t(blockIdx.x) * QUADS;
    float sum = 0.0f;
    for (int c = threadIdx.x; c < QUADS; c += 256) {
        float4 v = x[c];
        sum += v.x + v.y + v.z + v.w;
    }
    float mean = block_total<256>(sum, partial[0]) / HIDDEN;
    float squares = 0.0f;
    for (int c = threadIdx.x; c < QUADS; c += 256) {
        squares += squared_distance(x[c], mean);
    }
    float rstd = rsqrtf(block_total<256>(squares, partial[1]) / HIDDEN + EPSILON);
    for (int c = threadIdx.x; c < QUADS; c += 256) {
        y[c] = affine(x[c], mean, rstd, gamma[c], beta[c]);
    }
}

// The row stays in registers.
__global__ void __launch_bounds__(256, 2)
    hidden_layer_norm_mended(const float4 *__restrict__ x, const float4 *__restrict__ gamma,
                             const float4 *__restrict__ beta, float4 *__restrict__ y) {
    constexpr int EACH = QUADS / 256;
    __shared__ float partial[2][8];
    x += size_t(blockIdx.x) * QUADS;
    y += size_t(blockIdx.x) * QUADS;
    float4 held[EACH];
    float sum = 0.0f;
#pragma unroll
    for (int k = 0; k < EACH; k++) {
        held[k] = x[k * 256 + threadIdx.x];
        sum += held[k].x + held[k].y + held[k].z + held[k].w;
    }
    float mean = block_total<256>(sum, partial[0]) / HIDDEN;
    float squares = 0.0f;
#pragma unroll
    for (int k = 0; k < EACH; k++) {
        squares += squared_distance(held[k], mean);
    }
    float rstd = rsqrtf(block_total<256>(squares, partial[1]) / HIDDEN + EPSILON);
#pragma unroll
    for (int k = 0; k < EACH; k++) {
        int c = k * 256 + threadIdx.x;
        y[c] = affine(held[k], mean, rstd, gamma[c], beta[c]);
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int tokens = 3072;
    auto *x = reinterpret_cast<float4 *>(harness.random<float>(size_t(tokens) * HIDDEN, -1, 2));
    auto *gamma = reinterpret_cast<float4 *>(harness.random<float>(HIDDEN, 0.5, 1.5));
    auto *beta = reinterpret_cast<float4 *>(harness.random<float>(HIDDEN, -0.2, 0.2));
    auto *y = reinterpret_cast<float4 *>(harness.output<float>(size_t(tokens) * HIDDEN));
    harness.variant("slow", [&] { hidden_layer_norm<<<tokens, 256>>>(x, gamma, beta, y); });
    harness.variant("mended",
                    [&] { hidden_layer_norm_mended<<<tokens, 256>>>(x, gamma, beta, y); });
    return harness.finish(1e-4);
}
