// Turns each system's 768 KB of energy levels into thermal populations: the ground level, then the
// partition function, then the shares.
//
// kind: fault
// rule: repeated-pass
// at: partition += add_up(factors(energy[s], ground, beta));
// at: float4 f = factors(energy[s], ground, beta);
#include "../harness.cuh"

struct Lowest {
    __device__ float operator()(float a, float b) const { return fminf(a, b); }
};

struct Plus {
    __device__ float operator()(float a, float b) const { return a + b; }
};

// For blocks of 1024 threads.
template <class Op> __device__ float all_reduce(float value, Op op) {
    __shared__ float slots[32];
    for (int d = 1; d < 32; d *= 2) {
        value = op(value, __shfl_xor_sync(~0u, value, d));
    }
    if (threadIdx.x % 32 == 0) {
        slots[threadIdx.x / 32] = value;
    }
    __syncthreads();
    value = slots[threadIdx.x % 32];
    for (int d = 1; d < 32; d *= 2) {
        value = op(value, __shfl_xor_sync(~0u, value, d));
    }
    return value;
}

__device__ float least(float4 e) {
    return fminf(fminf(e.x, e.y), fminf(e.z, e.w));
}

__device__ float add_up(float4 f) {
    return (f.x + f.y) + (f.z + f.w);
}

__device__ float4 factors(float4 e, float ground, float beta) {
    return {__expf(beta * (ground - e.x)), __expf(beta * (ground - e.y)),
            __expf(beta * (ground - e.z)), __expf(beta * (ground - e.w))};
}

__global__ void __launch_bounds__(1024, 2)
    boltzmann_populations(const float4 *energy, float4 *population, size_t quads, float beta) {
    const size_t begin = blockIdx.x * quads, end = begin + quads;
    float ground = 1e30f;
    for (size_t s = begin + threadIdx.x; s < end; s += blockDim.x) {
        ground = fminf(ground, least(energy[s]));
    }
    ground = all_reduce(ground, Lowest());
    float partition = 0.0f;
    for (size_t s = begin + threadIdx.x; s < end; s += blockDim.x) {
        partition += add_up(factors(energy[s], ground, beta));
    }
    const float share = 1.0f / all_reduce(partition, Plus());
    for (size_t s = begin + threadIdx.x; s < end; s += blockDim.x) {
        float4 f = factors(energy[s], ground, beta);
        population[s] = {f.x * share, f.y * share, f.z * share, f.w * share};
    }
}

// A system is too long for an SM to hold. One pass finds both the ground level and the partition
// function, by rescaling the sum whenever a lower level turns up.
__global__ void __launch_bounds__(1024, 2)
    boltzmann_populations_mended(const float4 *energy, float4 *population, size_t quads,
                                 float beta) {
    const size_t begin = blockIdx.x * quads, end = begin + quads;
    float low = 1e30f, sum = 0.0f;
    for (size_t s = begin + threadIdx.x; s < end; s += blockDim.x) {
        float4 e = energy[s];
        float lower = fminf(low, least(e));
        sum = sum * __expf(beta * (lower - low)) + add_up(factors(e, lower, beta));
        low = lower;
    }
    const float ground = all_reduce(low, Lowest());
    const float share = 1.0f / all_reduce(sum * __expf(beta * (ground - low)), Plus());
    for (size_t s = begin + threadIdx.x; s < end; s += blockDim.x) {
        float4 g = factors(energy[s], ground, beta);
        population[s] = {g.x * share, g.y * share, g.z * share, g.w * share};
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int systems = 264;
    const size_t levels = 196608;
    auto *energy = reinterpret_cast<float4 *>(harness.random<float>(systems * levels, -3, 5));
    auto *population = reinterpret_cast<float4 *>(harness.output<float>(systems * levels));
    harness.variant("slow", [&] {
        boltzmann_populations<<<systems, 1024>>>(energy, population, levels / 4, 0.8f);
    });
    harness.variant("mended", [&] {
        boltzmann_populations_mended<<<systems, 1024>>>(energy, population, levels / 4, 0.8f);
    });
    return harness.finish(1e-4);
}
