// Subtracts from each received burst its projection on a reference antenna's complex samples.
//
// kind: fault
// rule: repeated-pass
// at: cuComplex wanted = burst[start + n];
// at: cuComplex jammer = reference[start + n];
#include "../harness.cuh"

#include <cuComplex.h>

// The correlation of the two signals in x and y, and the reference's power in z.
__device__ void correlate(float3 &acc, cuComplex b, cuComplex r) {
    acc.x += b.x * r.x + b.y * r.y;
    acc.y += b.y * r.x - b.x * r.y;
    acc.z += r.x * r.x + r.y * r.y;
}

__device__ cuComplex leakage(float3 acc) {
    __shared__ float3 perWarp[32];
    __shared__ cuComplex result;
    for (int delta = warpSize / 2; delta > 0; delta /= 2) {
        acc.x += __shfl_down_sync(~0u, acc.x, delta);
        acc.y += __shfl_down_sync(~0u, acc.y, delta);
        acc.z += __shfl_down_sync(~0u, acc.z, delta);
    }
    if (threadIdx.x % 32 == 0) {
        perWarp[threadIdx.x / 32] = acc;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int w = 1; w < blockDim.x / 32; w++) {
            acc.x += perWarp[w].x;
            acc.y += perWarp[w].y;
            acc.z += perWarp[w].z;
        }
        result = make_cuComplex(acc.x / acc.z, acc.y / acc.z);
    }
    __syncthreads();
    return result;
}

__global__ void cancel_interference(const cuComplex *burst, const cuComplex *reference,
                                    cuComplex *clean, int length) {
    long start = (long)blockIdx.x * length;
    float3 acc = {0, 0, 0};
    for (int n = threadIdx.x; n < length; n += blockDim.x) {
        correlate(acc, burst[start + n], reference[start + n]);
    }
    cuComplex leak = leakage(acc);
    for (int n = threadIdx.x; n < length; n += blockDim.x) {
        cuComplex wanted = burst[start + n];
        cuComplex jammer = reference[start + n];
        clean[start + n] = cuCsubf(wanted, cuCmulf(leak, jammer));
    }
}

// Both signals stay in registers, for bursts of up to 4096 samples.
__global__ void __launch_bounds__(512, 2)
    cancel_interference_mended(const cuComplex *burst, const cuComplex *reference, cuComplex *clean,
                               int length) {
    long start = (long)blockIdx.x * length;
    cuComplex b[8], r[8];
#pragma unroll
    for (int k = 0; k < 8; k++) {
        int n = threadIdx.x + 512 * k;
        b[k] = n < length ? burst[start + n] : make_cuComplex(0, 0);
        r[k] = n < length ? reference[start + n] : make_cuComplex(0, 0);
    }
    float3 acc = {0, 0, 0};
#pragma unroll
    for (int k = 0; k < 8; k++) {
        correlate(acc, b[k], r[k]);
    }
    cuComplex leak = leakage(acc);
#pragma unroll
    for (int k = 0; k < 8; k++) {
        int n = threadIdx.x + 512 * k;
        if (n < length) {
            clean[start + n] = cuCsubf(b[k], cuCmulf(leak, r[k]));
        }
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int bursts = 4000, length = 4000;
    const size_t floats = size_t(2) * bursts * length;
    auto *burst = (cuComplex *)harness.random<float>(floats, -0.5, 1);
    auto *reference = (cuComplex *)harness.random<float>(floats, -0.5, 1);
    auto *clean = (cuComplex *)harness.output<float>(floats);
    harness.variant("slow",
                    [&] { cancel_interference<<<bursts, 256>>>(burst, reference, clean, length); });
    harness.variant("mended", [&] {
        cancel_interference_mended<<<bursts, 512>>>(burst, reference, clean, length);
    });
    return harness.finish(1e-4);
}
