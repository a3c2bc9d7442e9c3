// Idea: each thread keeps 8 x 8 sums in registers, so 16 values from shared memory feed 64
// multiplies. The kernel is in thread_tiles.cuh.
// Expected: 3 to 4 times shared_tiles. The block still waits for each tile's loads.
// Reading: Volkov, "Better Performance at Lower Occupancy", GTC 2010.
#include "thread_tiles.cuh"

struct alignas(16) ByRow {
    float values[TILE][DEPTH];

    __device__ float &at(int row, int step) { return values[row][step]; }
    // A thread's rows and columns are SIDE apart, which keeps a warp's accesses side by side.
    __device__ static int place(int thread, int i) { return thread + i * SIDE; }
};

void run(const float *a, const float *b, float *c, int m, int n, int k, cudaStream_t stream) {
    launch_thread_tiles<ByRow>(a, b, c, m, n, k, stream);
}
