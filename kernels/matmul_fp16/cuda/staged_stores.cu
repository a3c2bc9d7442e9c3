// Idea: the results go to shared memory, and TMA writes whole rows from there, so that no warp
// waits for a store. The kernel is in staged.cuh. Expected: about 1.1 times wgmma, and more where k
// is short. Reading: PTX ISA, "stmatrix" and "cp.async.bulk.tensor".
#include "staged.cuh"

void run(const half *a, const half *b, half *c, int m, int n, int k, cudaStream_t stream) {
    multiply_staged(a, b, c, m, n, k, INT_MAX, stream);
}
