// Turns wind speeds into a turbine's output: a cubic curve, capped at the rated power.
//
// kind: fault
// rule: narrow-access
// at: float speed = wind[i];
// at: power[i] = power_curve(speed, turbine);
#include "../harness.cuh"

struct Turbine {
    float cut_in, coefficient, rated;
};

__device__ float power_curve(float v, Turbine t) {
    return v < t.cut_in ? 0.0f : fminf(t.coefficient * v * v * v, t.rated);
}

__global__ void turbine_power(const float *wind, float *power, Turbine turbine, size_t n) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) {
        float speed = wind[i];
        power[i] = power_curve(speed, turbine);
    }
}

__global__ void turbine_power_mended(const float4 *wind, float4 *power, Turbine turbine,
                                     size_t quads) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < quads) {
        float4 v = wind[i];
        power[i] = make_float4(power_curve(v.x, turbine), power_curve(v.y, turbine),
                               power_curve(v.z, turbine), power_curve(v.w, turbine));
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const size_t n = 52560000;
    const Turbine turbine = {3.0f, 1.9f, 3300.0f};
    float *wind = harness.random<float>(n, 0, 18);
    float *power = harness.output<float>(n);
    harness.variant("slow",
                    [&] { turbine_power<<<(n + 511) / 512, 512>>>(wind, power, turbine, n); });
    harness.variant("mended", [&] {
        turbine_power_mended<<<(n / 4 + 511) / 512, 512>>>(
            reinterpret_cast<float4 *>(wind), reinterpret_cast<float4 *>(power), turbine, n / 4);
    });
    return harness.finish();
}
