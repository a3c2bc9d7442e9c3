// Idea: one block stays on each SM, so that the next tile's operands load while this one is stored.
// Expected: a few percent more, which is cuBLAS's speed.
// Reading: CUTLASS, "Efficient GEMM in CUDA", on Hopper's warp specialization.
#include "staged.cuh"

void run(const half *a, const half *b, half *c, int m, int n, int k, cudaStream_t stream) {
    multiply_staged(a, b, c, m, n, k, lab::sm_count(), stream);
}
