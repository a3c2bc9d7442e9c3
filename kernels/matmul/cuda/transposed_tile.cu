// Idea: a's tile lies transposed, so that a 16-byte read has four factors of one step. Those
// alternate between the two banks of the registers, where four steps of one row put a step's
// factors all in one bank.
// Expected: about 1.25 times register_tiles.
// Reading: NVIDIA Developer Forums, "How to understand register bank on RTX A4000".
#include "thread_tiles.cuh"

struct alignas(16) ByStep {
    // The spare vector spreads the stores that fill the tile over the banks of shared memory.
    float values[DEPTH][TILE + 4];

    __device__ float &at(int row, int step) { return values[step][row]; }
    // A thread's rows and columns are neighbours, in fours.
    __device__ static int place(int thread, int i) { return i / 4 * 4 * SIDE + 4 * thread + i % 4; }
};

void run(const float *a, const float *b, float *c, int m, int n, int k, cudaStream_t stream) {
    launch_thread_tiles<ByStep>(a, b, c, m, n, k, stream);
}
