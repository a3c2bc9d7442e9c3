// Zero-lag correlation of every seismic trace of one survey with every trace of another. Both hold
// a trace in each row, so this is left times the transpose of right.
//
// kind: fault
// rule: register-bank-conflict
// at: sum[i][j] = fmaf(a[i], b[j], sum[i][j]);
#include "../harness.cuh"

constexpr int TRACES = 128, WINDOW = 16;

// Two threads copy each trace. Eight neighbouring threads take alternate traces, which spreads
// their stores over all the shared-memory banks.
__device__ __forceinline__ int trace_to_copy(int thread) {
    return thread / 16 * 8 + thread / 2 % 4 * 2 + thread / 8 % 2;
}

__global__ void __launch_bounds__(256, 2)
    trace_coherence(const float *__restrict__ left, const float *__restrict__ right,
                    float *__restrict__ coherence, int right_count, int samples) {
    __shared__ __align__(16) float left_tile[TRACES][WINDOW + 4];
    __shared__ __align__(16) float right_tile[TRACES][WINDOW + 4];
    const int tx = threadIdx.x % 16, ty = threadIdx.x / 16;
    const int trace = trace_to_copy(threadIdx.x);
    const float *left_trace = left + size_t(blockIdx.y * TRACES + trace) * samples;
    const float *right_trace = right + size_t(blockIdx.x * TRACES + trace) * samples;

    float sum[8][8] = {};
    for (int start = 0; start < samples; start += WINDOW) {
#pragma unroll
        for (int part = 0; part < WINDOW; part += 8) {
            const int t = part + threadIdx.x % 2 * 4;
            const float4 l = *reinterpret_cast<const float4 *>(left_trace + start + t);
            const float4 r = *reinterpret_cast<const float4 *>(right_trace + start + t);
            *reinterpret_cast<float4 *>(&left_tile[trace][t]) = l;
            *reinterpret_cast<float4 *>(&right_tile[trace][t]) = r;
        }
        __syncthreads();
#pragma unroll
        for (int t = 0; t < WINDOW; t++) {
            float a[8], b[8];
#pragma unroll
            for (int i = 0; i < 8; i++) {
                a[i] = left_tile[ty + 16 * i][t];
                b[i] = right_tile[tx + 16 * i][t];
            }
#pragma unroll
            for (int i = 0; i < 8; i++) {
#pragma unroll
                for (int j = 0; j < 8; j++) {
                    sum[i][j] = fmaf(a[i], b[j], sum[i][j]);
                }
            }
        }
        __syncthreads();
    }

    float *corner = coherence + size_t(blockIdx.y) * TRACES * right_count + blockIdx.x * TRACES;
#pragma unroll
    for (int i = 0; i < 8; i++) {
#pragma unroll
        for (int j = 0; j < 8; j++) {
            corner[(ty + 16 * i) * right_count + tx + 16 * j] = sum[i][j];
        }
    }
}

// The tiles hold a sample in each row, and a thread's traces are neighbours in groups of four.
__global__ void __launch_bounds__(256, 2)
    trace_coherence_mended(const float *__restrict__ left, const float *__restrict__ right,
                           float *__restrict__ coherence, int right_count, int samples) {
    __shared__ __align__(16) float left_tile[WINDOW][TRACES + 4];
    __shared__ __align__(16) float right_tile[WINDOW][TRACES + 4];
    const int tx = threadIdx.x % 16, ty = threadIdx.x / 16;
    const int trace = trace_to_copy(threadIdx.x);
    const float *left_trace = left + size_t(blockIdx.y * TRACES + trace) * samples;
    const float *right_trace = right + size_t(blockIdx.x * TRACES + trace) * samples;

    float sum[8][8] = {};
    for (int start = 0; start < samples; start += WINDOW) {
#pragma unroll
        for (int part = 0; part < WINDOW; part += 8) {
            const int t = part + threadIdx.x % 2 * 4;
            const float4 l = *reinterpret_cast<const float4 *>(left_trace + start + t);
            const float4 r = *reinterpret_cast<const float4 *>(right_trace + start + t);
            left_tile[t][trace] = l.x;
            left_tile[t + 1][trace] = l.y;
            left_tile[t + 2][trace] = l.z;
            left_tile[t + 3][trace] = l.w;
            right_tile[t][trace] = r.x;
            right_tile[t + 1][trace] = r.y;
            right_tile[t + 2][trace] = r.z;
            right_tile[t + 3][trace] = r.w;
        }
        __syncthreads();
#pragma unroll
        for (int t = 0; t < WINDOW; t++) {
            float a[8], b[8];
#pragma unroll
            for (int i = 0; i < 8; i++) {
                a[i] = left_tile[t][i / 4 * 64 + ty * 4 + i % 4];
                b[i] = right_tile[t][i / 4 * 64 + tx * 4 + i % 4];
            }
#pragma unroll
            for (int i = 0; i < 8; i++) {
#pragma unroll
                for (int j = 0; j < 8; j++) {
                    sum[i][j] = fmaf(a[i], b[j], sum[i][j]);
                }
            }
        }
        __syncthreads();
    }

    float *corner = coherence + size_t(blockIdx.y) * TRACES * right_count + blockIdx.x * TRACES;
#pragma unroll
    for (int i = 0; i < 8; i++) {
        float4 *row =
            reinterpret_cast<float4 *>(corner + (i / 4 * 64 + ty * 4 + i % 4) * right_count);
        row[tx] = make_float4(sum[i][0], sum[i][1], sum[i][2], sum[i][3]);
        row[tx + 16] = make_float4(sum[i][4], sum[i][5], sum[i][6], sum[i][7]);
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int left_count = 3072, right_count = 2816, samples = 1536;
    float *left = harness.random<float>(left_count * samples, -1, 1);
    float *right = harness.random<float>(right_count * samples, -1, 1);
    float *coherence = harness.output<float>(left_count * right_count);
    const dim3 grid(right_count / TRACES, left_count / TRACES);
    harness.variant("slow", [&] {
        trace_coherence<<<grid, 256>>>(left, right, coherence, right_count, samples);
    });
    harness.variant("mended", [&] {
        trace_coherence_mended<<<grid, 256>>>(left, right, coherence, right_count, samples);
    });
    return harness.finish();
}
