// Scales text embeddings to unit length, one warp to an embedding.
//
// kind: fault
// rule: repeated-pass
// at: dst[j] = src[j] * scale;
#include "../harness.cuh"

__device__ __forceinline__ float inverse_length(float squares) {
#pragma unroll
    for (int m = 16; m >= 1; m >>= 1) {
        squares += __shfl_xor_sync(0xffffffffu, squares, m);
    }
    return rsqrtf(squares + 1e-12f);
}

template <int Dim>
__global__ void unit_embeddings(const float *__restrict__ raw, float *__restrict__ unit,
                                int count) {
    const int item = blockIdx.x * blockDim.y + threadIdx.y;
    if (item >= count) {
        return;
    }
    const float *src = raw + size_t(item) * Dim;
    float *dst = unit + size_t(item) * Dim;
    float squares = 0.0f;
#pragma unroll 8
    for (int j = threadIdx.x; j < Dim; j += 32) {
        squares += src[j] * src[j];
    }
    const float scale = inverse_length(squares);
#pragma unroll 8
    for (int j = threadIdx.x; j < Dim; j += 32) {
        dst[j] = src[j] * scale;
    }
}

// Each lane keeps its share of the embedding in registers.
template <int Dim>
__global__ void unit_embeddings_mended(const float *__restrict__ raw, float *__restrict__ unit,
                                       int count) {
    const int item = blockIdx.x * blockDim.y + threadIdx.y;
    if (item >= count) {
        return;
    }
    const size_t first = size_t(item) * Dim + threadIdx.x;
    float mine[Dim / 32];
    float squares = 0.0f;
#pragma unroll
    for (int j = 0; j < Dim / 32; j++) {
        mine[j] = raw[first + 32 * j];
        squares += mine[j] * mine[j];
    }
    const float scale = inverse_length(squares);
#pragma unroll
    for (int j = 0; j < Dim / 32; j++) {
        unit[first + 32 * j] = mine[j] * scale;
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    constexpr int dim = 3072, count = 16800;
    float *raw = harness.random<float>(size_t(count) * dim, -1, 1);
    float *unit = harness.output<float>(size_t(count) * dim);
    const dim3 block(32, 4), grid((count + 3) / 4);
    harness.variant("slow", [&] { unit_embeddings<dim><<<grid, block>>>(raw, unit, count); });
    harness.variant("mended",
                    [&] { unit_embeddings_mended<dim><<<grid, block>>>(raw, unit, count); });
    return harness.finish();
}
