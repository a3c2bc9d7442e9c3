// Weighs the particles of many filters by a range measurement, so that each filter's sum to one.
//
// kind: fault
// rule: repeated-pass
// at: weight[base + p] *= inverse;
#include "../harness.cuh"

#define BLOCK 256
#define BIG_BLOCK 1024

__device__ float likelihood(float predicted, float measured) {
    float miss = predicted - measured;
    return __expf(-0.5f * miss * miss);
}

__device__ float warp_sum(float v) {
    for (int step = 16; step; step /= 2)
        v += __shfl_xor_sync(0xffffffff, v, step);
    return v;
}

__device__ float filter_sum(float v) {
    __shared__ float sums[32];
    int lane = threadIdx.x & 31;
    v = warp_sum(v);
    if (lane == 0)
        sums[threadIdx.x >> 5] = v;
    __syncthreads();
    return warp_sum(lane < blockDim.x / 32 ? sums[lane] : 0.0f);
}

__global__ void particle_weights(const float *__restrict__ range, const float *__restrict__ sensed,
                                 float *__restrict__ weight, int particles) {
    int base = blockIdx.x * particles;
    float measured = sensed[blockIdx.x];
    float total = 0.0f;
#pragma unroll 8
    for (int p = threadIdx.x; p < particles; p += BLOCK) {
        float w = likelihood(range[base + p], measured);
        weight[base + p] = w;
        total += w;
    }
    float inverse = 1.0f / filter_sum(total);
#pragma unroll 8
    for (int p = threadIdx.x; p < particles; p += BLOCK) {
        weight[base + p] *= inverse;
    }
}

// The raw weights wait in shared memory, and only the final ones are stored.
__global__ void __launch_bounds__(BIG_BLOCK, 2)
    particle_weights_mended(const float *__restrict__ range, const float *__restrict__ sensed,
                            float *__restrict__ weight, int particles) {
    extern __shared__ float raw[];
    int base = blockIdx.x * particles;
    float measured = sensed[blockIdx.x];
    float total = 0.0f;
#pragma unroll 4
    for (int p = threadIdx.x; p < particles; p += BIG_BLOCK) {
        float w = likelihood(range[base + p], measured);
        raw[p] = w;
        total += w;
    }
    float inverse = 1.0f / filter_sum(total);
    for (int p = threadIdx.x; p < particles; p += BIG_BLOCK) {
        weight[base + p] = raw[p] * inverse;
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int filters = 2100, particles = 20480, bytes = particles * sizeof(float);
    float *range = harness.random<float>(filters * particles, 7, 13);
    float *sensed = harness.random<float>(filters, 9, 11);
    float *weight = harness.output<float>(filters * particles);
    check(cudaFuncSetAttribute(particle_weights_mended, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               bytes),
          "cudaFuncSetAttribute");
    harness.variant(
        "slow", [&] { particle_weights<<<filters, BLOCK>>>(range, sensed, weight, particles); });
    harness.variant("mended", [&] {
        particle_weights_mended<<<filters, BIG_BLOCK, bytes>>>(range, sensed, weight, particles);
    });
    return harness.finish(1e-4);
}
