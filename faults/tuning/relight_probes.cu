// Relights a scene's probes for each frame of an animation: a precomputed transfer matrix (probes
// by patches) times the light that the patches emit (patches by frames).
//
// kind: fault
// rule: register-bank-conflict
// at: lit[p][f] += sTransfer[ty * 8 + p][k] * sEmission[k][tx * 4 + f];
#include "../harness.cuh"

// A block of 16 x 16 threads makes kProbes x kFrames results, 8 x 4 in each thread.
constexpr int kProbes = 128, kFrames = 64, kDepth = 32;

__global__ void relight_probes(const float *__restrict__ transfer,
                               const float *__restrict__ emission, float *__restrict__ radiance,
                               int patches, int frames) {
    __shared__ __align__(16) float sTransfer[kProbes][kDepth + 8];
    __shared__ __align__(16) float sEmission[kDepth][kFrames];
    const int tx = threadIdx.x, ty = threadIdx.y, tid = ty * 16 + tx;
    const int probe0 = blockIdx.y * kProbes, frame0 = blockIdx.x * kFrames;

    float lit[8][4] = {};
    for (int patch0 = 0; patch0 < patches; patch0 += kDepth) {
#pragma unroll
        for (int pass = 0; pass < kProbes / 32; pass++) {
#pragma unroll
            for (int group = 0; group < kDepth / 8; group++) {
                const int p = pass * 32 + tid / 8, k = group * 8 + tid % 8;
                sTransfer[p][k] = transfer[(probe0 + p) * patches + patch0 + k];
            }
        }
#pragma unroll
        for (int pass = 0; pass < kDepth / 16; pass++) {
            const int k = pass * 16 + ty;
            *(float4 *)&sEmission[k][tx * 4] =
                *(const float4 *)&emission[(patch0 + k) * frames + frame0 + tx * 4];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < kDepth; k++) {
#pragma unroll
            for (int p = 0; p < 8; p++) {
#pragma unroll
                for (int f = 0; f < 4; f++) {
                    lit[p][f] += sTransfer[ty * 8 + p][k] * sEmission[k][tx * 4 + f];
                }
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int p = 0; p < 8; p++) {
        *(float4 *)&radiance[(probe0 + ty * 8 + p) * frames + frame0 + tx * 4] =
            make_float4(lit[p][0], lit[p][1], lit[p][2], lit[p][3]);
    }
}

// The transfer tile holds a patch in each row.
__global__ void relight_probes_mended(const float *__restrict__ transfer,
                                      const float *__restrict__ emission,
                                      float *__restrict__ radiance, int patches, int frames) {
    __shared__ __align__(16) float sTransfer[kDepth][kProbes + 4];
    __shared__ __align__(16) float sEmission[kDepth][kFrames];
    const int tx = threadIdx.x, ty = threadIdx.y, tid = ty * 16 + tx;
    const int probe0 = blockIdx.y * kProbes, frame0 = blockIdx.x * kFrames;

    float lit[8][4] = {};
    for (int patch0 = 0; patch0 < patches; patch0 += kDepth) {
#pragma unroll
        for (int pass = 0; pass < kProbes / 32; pass++) {
#pragma unroll
            for (int group = 0; group < kDepth / 8; group++) {
                const int p = pass * 32 + tid / 8, k = group * 8 + tid % 8;
                sTransfer[k][p] = transfer[(probe0 + p) * patches + patch0 + k];
            }
        }
#pragma unroll
        for (int pass = 0; pass < kDepth / 16; pass++) {
            const int k = pass * 16 + ty;
            *(float4 *)&sEmission[k][tx * 4] =
                *(const float4 *)&emission[(patch0 + k) * frames + frame0 + tx * 4];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < kDepth; k++) {
#pragma unroll
            for (int p = 0; p < 8; p++) {
#pragma unroll
                for (int f = 0; f < 4; f++) {
                    lit[p][f] += sTransfer[k][ty * 8 + p] * sEmission[k][tx * 4 + f];
                }
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int p = 0; p < 8; p++) {
        *(float4 *)&radiance[(probe0 + ty * 8 + p) * frames + frame0 + tx * 4] =
            make_float4(lit[p][0], lit[p][1], lit[p][2], lit[p][3]);
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int probes = 8448, patches = 768, frames = 1536;
    float *transfer = harness.random<float>(probes * patches, 0, 0.01);
    float *emission = harness.random<float>(patches * frames, 0, 4);
    float *radiance = harness.output<float>(probes * frames);
    const dim3 block(16, 16), grid(frames / kFrames, probes / kProbes);
    harness.variant("slow", [&] {
        relight_probes<<<grid, block>>>(transfer, emission, radiance, patches, frames);
    });
    harness.variant("mended", [&] {
        relight_probes_mended<<<grid, block>>>(transfer, emission, radiance, patches, frames);
    });
    return harness.finish();
}
