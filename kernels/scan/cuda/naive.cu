// Idea: Hillis and Steele's scan, with a launch for each step. Step k adds to every element the one
// that lies 2^k before it.
// Expected: each launch runs near DRAM's limit, but 10^8 elements take 27 of them.
// Reading: Hillis and Steele, "Data Parallel Algorithms".
#include "steps.cuh"

__global__ void scan_step(const int *from, int *to, int64_t n, int64_t distance) {
    int64_t i = lab::thread_index();
    if (i < n) {
        to[i] = from[i] + (i >= distance ? from[i - distance] : 0);
    }
}

void run(const int *x, int *y, int64_t n, cudaStream_t stream) {
    launch_steps(scan_step, 1, x, y, n, stream);
}
