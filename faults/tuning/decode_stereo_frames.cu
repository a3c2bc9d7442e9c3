// Decodes stereo frames to left and right. Each frame is stored either that way or as mid and side.
//
// kind: healthy
#include "../harness.cuh"

// One block to a frame. A float4 holds two samples of both channels.
__global__ void decode_stereo_frames(const float4 *__restrict__ coded,
                                     const int *__restrict__ is_mid_side,
                                     const float *__restrict__ gains, float4 *__restrict__ pcm,
                                     int frame_size) {
    const size_t frame = size_t(blockIdx.x) * frame_size;
    const float gain = gains[blockIdx.x];
    if (is_mid_side[blockIdx.x]) {
        const float g = gain * 0.70710678f;
        for (int i = threadIdx.x; i < frame_size; i += blockDim.x) {
            float4 s = coded[frame + i];
            pcm[frame + i] =
                make_float4(g * (s.x + s.y), g * (s.x - s.y), g * (s.z + s.w), g * (s.z - s.w));
        }
    } else {
        for (int i = threadIdx.x; i < frame_size; i += blockDim.x) {
            float4 s = coded[frame + i];
            pcm[frame + i] = make_float4(gain * s.x, gain * s.y, gain * s.z, gain * s.w);
        }
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int frames = 3160, samples = 8192;
    const size_t floats = size_t(frames) * samples * 2;
    auto *coded = reinterpret_cast<float4 *>(harness.random<float>(floats, -1, 1));
    int *is_mid_side = harness.random<int>(frames, 0, 2);
    float *gains = harness.random<float>(frames, 0.25, 1);
    auto *pcm = reinterpret_cast<float4 *>(harness.output<float>(floats));
    harness.variant("healthy", [&] {
        decode_stereo_frames<<<frames, 512>>>(coded, is_mid_side, gains, pcm, samples / 2);
    });
    return harness.finish();
}
