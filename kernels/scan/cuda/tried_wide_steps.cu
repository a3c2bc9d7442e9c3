// Idea: warpwise's advice on `naive`, taken at its word: the same steps with 16-byte accesses.
// Expected: each step reaches DRAM's limit, and there are still 27 of them.
// Reading: `warpwise explain narrow-access`.
#include "steps.cuh"

// The vector from `at` on, or zeros before the array's start.
__device__ inline int4 vector_at(const int *from, int64_t at) {
    return at >= 0 ? *reinterpret_cast<const int4 *>(from + at) : int4{};
}

__global__ void scan_wide_step(const int *from, int *to, int64_t n, int64_t distance) {
    int64_t first = 4 * lab::thread_index();
    if (first + 4 > n || !lab::is_aligned(from, 16) || !lab::is_aligned(to, 16)) {
        for (int64_t i = first; i < min(first + 4, n); i++) {
            to[i] = from[i] + (i >= distance ? from[i - distance] : 0);
        }
        return;
    }
    int4 own = vector_at(from, first), far = vector_at(from, first - max(distance, int64_t(4)));
    int4 added = distance == 1   ? int4{far.w, own.x, own.y, own.z}
                 : distance == 2 ? int4{far.z, far.w, own.x, own.y}
                                 : far;
    *reinterpret_cast<int4 *>(to + first) = {own.x + added.x, own.y + added.y, own.z + added.z,
                                             own.w + added.w};
}

void run(const int *x, int *y, int64_t n, cudaStream_t stream) {
    launch_steps(scan_wide_step, 4, x, y, n, stream);
}
