// Lays one 8-bit video plane over another through a matte that has a weight for every pixel.
//
// kind: healthy
#include "../harness.cuh"

// Blends four pixels, rounding to the nearest level.
__device__ __forceinline__ uint32_t blend4(uint32_t front, uint32_t back, uint32_t matte) {
    uint32_t scaled[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint32_t f = (front >> 8 * i) & 0xff, b = (back >> 8 * i) & 0xff;
        uint32_t alpha = (matte >> 8 * i) & 0xff;
        // Byte 2 of (x + 128) * 257 is x / 255, rounded.
        scaled[i] = (f * alpha + b * (255 - alpha) + 128) * 257;
    }
    return __byte_perm(__byte_perm(scaled[0], scaled[1], 0x62),
                       __byte_perm(scaled[2], scaled[3], 0x62), 0x5410);
}

__global__ void matte_composite(const uint4 *__restrict__ front, const uint4 *__restrict__ back,
                                const uint4 *__restrict__ matte, uint4 *__restrict__ out,
                                int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        uint4 f = front[i], b = back[i], m = matte[i];
        out[i] = make_uint4(blend4(f.x, b.x, m.x), blend4(f.y, b.y, m.y), blend4(f.z, b.z, m.z),
                            blend4(f.w, b.w, m.w));
    }
}

constexpr size_t FRAME_BYTES = 1920 * 1080, FRAMES = 72;

// A clip that repeats one random frame.
static const uint4 *still_clip(Harness &harness) {
    uint8_t *frame = harness.random<uint8_t>(FRAME_BYTES, 0, 256), *clip = nullptr;
    check(cudaMalloc(&clip, FRAMES * FRAME_BYTES), "cudaMalloc");
    for (size_t i = 0; i < FRAMES; i++) {
        check(cudaMemcpy(clip + i * FRAME_BYTES, frame, FRAME_BYTES, cudaMemcpyDeviceToDevice),
              "cudaMemcpy");
    }
    return reinterpret_cast<const uint4 *>(clip);
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int count = FRAMES * FRAME_BYTES / sizeof(uint4);
    const uint4 *front = still_clip(harness), *back = still_clip(harness),
                *matte = still_clip(harness);
    uint4 *out = reinterpret_cast<uint4 *>(harness.output<uint32_t>(size_t(count) * 4));
    harness.variant("healthy", [&] {
        matte_composite<<<(count + 255) / 256, 256>>>(front, back, matte, out, count);
    });
    return harness.finish();
}
