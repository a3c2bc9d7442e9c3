// Idea: warpwise's advice on `cublas`, taken at its word: let it round its inputs to TF32.
// Expected: what the finding says.
// Reading: `warpwise explain tensor-cores-unused`.
#include "../../../common/cublas.cuh"

void run(const float *a, const float *b, float *c, int m, int n, int k, cudaStream_t stream) {
    const float one = 1, zero = 0;
    cublasHandle_t handle = cublas_on(stream);
    LAB_CHECK(cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH));
    LAB_CHECK(
        cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n));
    LAB_CHECK(cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH));
}
