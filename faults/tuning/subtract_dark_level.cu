// Takes the mean of a dark frame off the exposure that follows it in a detector's stream.
//
// kind: healthy
#include "../harness.cuh"

static const int kThreads = 256;
static const int kPixels = 128 * 128;
static const int kVectors = kPixels / 4;

__device__ unsigned above(unsigned count, unsigned level) {
    return max(count, level) - level;
}

__global__ void __launch_bounds__(kThreads)
    subtract_dark_level(const uint4 *stream, uint4 *images) {
    __shared__ unsigned warp_counts[kThreads / 32];
    const uint4 *shot = stream + blockIdx.x * (2 * kVectors);
    uint4 *image = images + blockIdx.x * kVectors;

    unsigned dark = 0;
#pragma unroll 4
    for (int v = threadIdx.x; v < kVectors; v += kThreads) {
        const uint4 c = shot[v];
        dark += c.x + c.y + c.z + c.w;
    }
    dark = __reduce_add_sync(0xffffffff, dark);
    if ((threadIdx.x & 31) == 0)
        warp_counts[threadIdx.x >> 5] = dark;
    __syncthreads();
    unsigned level = 0;
    for (unsigned count : warp_counts)
        level += count;
    level /= kPixels;

#pragma unroll 4
    for (int v = threadIdx.x; v < kVectors; v += kThreads) {
        const uint4 c = shot[kVectors + v];
        image[v] =
            make_uint4(above(c.x, level), above(c.y, level), above(c.z, level), above(c.w, level));
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int shots = 2048;
    auto *stream =
        reinterpret_cast<uint4 *>(harness.random<unsigned>(2 * shots * kPixels, 0, 4096));
    auto *images = reinterpret_cast<uint4 *>(harness.output<unsigned>(shots * kPixels));
    harness.variant("healthy", [&] { subtract_dark_level<<<shots, kThreads>>>(stream, images); });
    return harness.finish();
}
