// Pre-emphasis of a speech signal: each sample less a fraction of the one before it.
//
// kind: fault
// rule: narrow-access
// at: float before = t > 0 ? x[t - 1] : 0.0f;
// at: y[t] = x[t] - ALPHA * before;
#include "../harness.cuh"

#define ALPHA 0.97f

__global__ void speech_preemphasis(const float *__restrict__ x, float *__restrict__ y,
                                   int samples) {
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    if (t >= samples)
        return;
    float before = t > 0 ? x[t - 1] : 0.0f;
    y[t] = x[t] - ALPHA * before;
}

// `samples` is a multiple of four.
__global__ void speech_preemphasis_mended(const float *__restrict__ x, float *__restrict__ y,
                                          int samples) {
    int t = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (t >= samples)
        return;
    float4 v = *reinterpret_cast<const float4 *>(x + t);
    float last = t > 0 ? x[t - 1] : 0.0f;
    reinterpret_cast<float4 *>(y)[t / 4] =
        make_float4(v.x - ALPHA * last, v.y - ALPHA * v.x, v.z - ALPHA * v.y, v.w - ALPHA * v.z);
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int samples = 16000 * 3000;
    float *x = harness.random<float>(samples, -1, 1);
    float *y = harness.output<float>(samples);
    harness.variant("slow",
                    [&] { speech_preemphasis<<<(samples + 255) / 256, 256>>>(x, y, samples); });
    harness.variant("mended", [&] {
        speech_preemphasis_mended<<<(samples / 4 + 255) / 256, 256>>>(x, y, samples);
    });
    return harness.finish();
}
