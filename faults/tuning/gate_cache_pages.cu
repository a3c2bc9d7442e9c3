// Scales each cache page's values by a gate made from its keys. A page is keys, then values.
//
// kind: healthy
#include "../harness.cuh"

struct PageLayout {
    int stride, value_offset, length; // in float4s
};

__global__ void gate_cache_pages(const float4 *__restrict__ cache, float4 *__restrict__ gated,
                                 PageLayout layout, float sharpness) {
    __shared__ float warp_energy[8];
    const float4 *page = cache + size_t(blockIdx.x) * layout.stride;
    float energy = 0.0f;
    for (int i = threadIdx.x; i < layout.length; i += blockDim.x) {
        float4 k = page[i];
        energy += k.x * k.x + k.y * k.y + k.z * k.z + k.w * k.w;
    }
    for (int d = 16; d > 0; d /= 2) {
        energy += __shfl_down_sync(~0u, energy, d);
    }
    if (threadIdx.x % 32 == 0) {
        warp_energy[threadIdx.x / 32] = energy;
    }
    __syncthreads();
    float total = 0.0f;
    for (int w = 0; w < 8; w++) {
        total += warp_energy[w];
    }
    float gate = 1.0f - __expf(-sharpness * total);
    float4 *out = gated + size_t(blockIdx.x) * layout.length;
    for (int i = threadIdx.x; i < layout.length; i += blockDim.x) {
        float4 v = page[layout.value_offset + i];
        out[i] = make_float4(gate * v.x, gate * v.y, gate * v.z, gate * v.w);
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int pages = 3168, floats = 10240;
    const PageLayout layout = {floats / 2, floats / 4, floats / 4};
    auto *cache = reinterpret_cast<float4 *>(harness.random<float>(2 * pages * floats, -1, 1));
    auto *gated = reinterpret_cast<float4 *>(harness.output<float>(pages * floats));
    harness.variant("healthy",
                    [&] { gate_cache_pages<<<pages, 256>>>(cache, gated, layout, 3.0f / floats); });
    return harness.finish();
}
