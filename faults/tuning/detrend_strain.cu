// Removes the least-squares line from strain gauge records. A resident grid loops over the records.
//
// kind: fault
// rule: repeated-pass
// at: residual[k] = off_line(record[k]
#include "../harness.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

struct Survey {
    const double2 *strain;
    double2 *detrended;
    int records;
    int pairs;           // of samples, in a record
    double centre;       // the mean sample index
    double per_sample;   // 1 / samples
    double per_variance; // 1 / the sum of (index - centre)^2
};

// The block's sums make the line: its level at the centre in x, its slope in y.
__device__ double2 fit_line(const Survey &s, double sum, double moment) {
    __shared__ double2 parts[32];
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    sum = cg::reduce(warp, sum, cg::plus<double>());
    moment = cg::reduce(warp, moment, cg::plus<double>());
    if (warp.thread_rank() == 0) {
        parts[warp.meta_group_rank()] = {sum, moment};
    }
    __syncthreads();
    double2 all = {0, 0};
    for (unsigned w = 0; w < warp.meta_group_size(); w++) {
        all.x += parts[w].x;
        all.y += parts[w].y;
    }
    __syncthreads();
    return {all.x * s.per_sample, all.y * s.per_variance};
}

__device__ double2 off_line(double2 v, double2 line, double t) {
    return {v.x - line.x - line.y * t, v.y - line.x - line.y * (t + 1)};
}

__global__ void detrend_strain(Survey s) {
    for (int r = blockIdx.x; r < s.records; r += gridDim.x) {
        const double2 *record = s.strain + size_t(r) * s.pairs;
        double2 *residual = s.detrended + size_t(r) * s.pairs;
        double sum = 0, moment = 0;
        for (int k = threadIdx.x; k < s.pairs; k += blockDim.x) {
            double2 v = record[k];
            double t = 2 * k - s.centre;
            sum += v.x + v.y;
            moment += t * v.x + (t + 1) * v.y;
        }
        double2 line = fit_line(s, sum, moment);
        for (int k = threadIdx.x; k < s.pairs; k += blockDim.x) {
            residual[k] = off_line(record[k], line, 2 * k - s.centre);
        }
    }
}

// The record is copied to shared memory as it is summed.
__global__ void __launch_bounds__(512, 3) detrend_strain_mended(Survey s) {
    extern __shared__ double2 copy[];
    for (int r = blockIdx.x; r < s.records; r += gridDim.x) {
        const double2 *record = s.strain + size_t(r) * s.pairs;
        double2 *residual = s.detrended + size_t(r) * s.pairs;
        double sum = 0, moment = 0;
#pragma unroll 4
        for (int k = threadIdx.x; k < s.pairs; k += 512) {
            double2 v = __ldg(record + k);
            double t = 2 * k - s.centre;
            copy[k] = v;
            sum += v.x + v.y;
            moment += t * v.x + (t + 1) * v.y;
        }
        double2 line = fit_line(s, sum, moment);
        for (int k = threadIdx.x; k < s.pairs; k += 512) {
            residual[k] = off_line(copy[k], line, 2 * k - s.centre);
        }
    }
}

int resident_blocks(void (*kernel)(Survey), int threads, size_t shared) {
    int sms, per_sm;
    check(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0), "SM count");
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, kernel, threads, shared),
          "occupancy");
    return sms * per_sm;
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int records = 3168, samples = 8192, bytes = samples * sizeof(double);
    const double n = samples;
    Survey s;
    s.strain = reinterpret_cast<double2 *>(harness.random<double>(records * samples, 2, 5));
    s.detrended = reinterpret_cast<double2 *>(harness.output<double>(records * samples));
    s.records = records;
    s.pairs = samples / 2;
    s.centre = (n - 1) / 2;
    s.per_sample = 1 / n;
    s.per_variance = 12 / (n * (n * n - 1));
    check(cudaFuncSetAttribute(detrend_strain_mended, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               bytes),
          "cudaFuncSetAttribute");
    const int grid = resident_blocks(detrend_strain, 256, 0);
    const int mended_grid = resident_blocks(detrend_strain_mended, 512, bytes);
    harness.variant("slow", [&] { detrend_strain<<<grid, 256>>>(s); });
    harness.variant("mended", [&] { detrend_strain_mended<<<mended_grid, 512, bytes>>>(s); });
    return harness.finish(1e-10);
}
