// Quantizes half-precision activations to bytes, with each token's largest magnitude as its scale.
//
// kind: fault
// rule: repeated-pass
// at: Half8 again = in[row + i];
#include "../harness.cuh"

struct alignas(16) Half8 {
    unsigned bits[4];
    __device__ __half2 pair(int p) const {
        return __halves2half2(__ushort_as_half(bits[p] & 0xffff), __ushort_as_half(bits[p] >> 16));
    }
};

__device__ __half2 widen_peak(__half2 peak, const Half8 &v) {
#pragma unroll
    for (int p = 0; p < 4; ++p)
        peak = __hmax2(peak, __habs2(v.pair(p)));
    return peak;
}

// Floats that are not negative order as their bits do.
__device__ float token_peak(__half2 peak) {
    __shared__ unsigned warp_peak[32];
    unsigned lane = threadIdx.x % 32;
    unsigned bits = __float_as_uint(fmaxf(__low2float(peak), __high2float(peak)));
    bits = __reduce_max_sync(~0u, bits);
    if (lane == 0)
        warp_peak[threadIdx.x / 32] = bits;
    __syncthreads();
    return __uint_as_float(__reduce_max_sync(~0u, lane < blockDim.x / 32 ? warp_peak[lane] : 0u));
}

__device__ unsigned four_bytes(__half2 a, __half2 b, float gain) {
    float2 lo = __half22float2(a), hi = __half22float2(b);
    unsigned first = __byte_perm(__float2int_rn(lo.x * gain), __float2int_rn(lo.y * gain), 0x40);
    unsigned second = __byte_perm(__float2int_rn(hi.x * gain), __float2int_rn(hi.y * gain), 0x40);
    return __byte_perm(first, second, 0x5410);
}

__device__ uint2 to_bytes(const Half8 &v, float gain) {
    return make_uint2(four_bytes(v.pair(0), v.pair(1), gain),
                      four_bytes(v.pair(2), v.pair(3), gain));
}

__global__ void quantize_activations(const Half8 *__restrict__ in, uint2 *__restrict__ out,
                                     float *__restrict__ scales, unsigned packs) {
    const int64_t row = int64_t(blockIdx.x) * packs;
    __half2 peak = __float2half2_rn(0.001f);
    for (unsigned i = threadIdx.x; i < packs; i += blockDim.x) {
        Half8 v = in[row + i];
        peak = widen_peak(peak, v);
    }
    const float top = token_peak(peak), gain = 127.0f / top;
    if (threadIdx.x == 0)
        scales[blockIdx.x] = top * (1.0f / 127);
    for (unsigned i = threadIdx.x; i < packs; i += blockDim.x) {
        Half8 again = in[row + i];
        out[row + i] = to_bytes(again, gain);
    }
}

// A token is exactly 512 * PER_THREAD packs, which stay in registers.
template <int PER_THREAD>
__global__ void __launch_bounds__(512, 2)
    quantize_activations_mended(const Half8 *__restrict__ in, uint2 *__restrict__ out,
                                float *__restrict__ scales) {
    const int64_t first = int64_t(blockIdx.x) * 512 * PER_THREAD + threadIdx.x;
    Half8 kept[PER_THREAD];
    __half2 peak = __float2half2_rn(0.001f);
#pragma unroll
    for (int k = 0; k < PER_THREAD; ++k) {
        kept[k] = in[first + 512 * k];
        peak = widen_peak(peak, kept[k]);
    }
    const float top = token_peak(peak), gain = 127.0f / top;
    if (threadIdx.x == 0)
        scales[blockIdx.x] = top * (1.0f / 127);
#pragma unroll
    for (int k = 0; k < PER_THREAD; ++k)
        out[first + 512 * k] = to_bytes(kept[k], gain);
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    constexpr int tokens = 4096, width = 28672;
    // The values repeat with a prime period, so that no two tokens are alike.
    const size_t count = size_t(tokens) * width, period = 1000003;
    std::vector<__half> values(count);
    for (size_t i = 0; i < count; ++i)
        values[i] = i < period ? __half(float(12 * harness.uniform() - 6)) : values[i - period];
    auto *in = reinterpret_cast<Half8 *>(harness.upload(values));
    auto *out = reinterpret_cast<uint2 *>(harness.output<unsigned>(count / 4));
    float *scales = harness.output<float>(tokens);
    harness.variant("slow",
                    [&] { quantize_activations<<<tokens, 256>>>(in, out, scales, width / 8); });
    harness.variant("mended", [&] {
        quantize_activations_mended<width / 8 / 512><<<tokens, 512>>>(in, out, scales);
    });
    return harness.finish();
}
