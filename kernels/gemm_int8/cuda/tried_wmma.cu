// Idea: warpwise's advice on `naive` and `dp4a`, taken at its word: a plain wmma kernel. It is in
// ../../common/product_wmma.cuh.
// Expected: what the findings say.
// Reading: `warpwise explain tensor-cores-unused`.
#include "../../common/product_wmma.cuh"
#include "output.cuh"

using Product = WmmaProduct<signed char, int>;

__global__ void __launch_bounds__(Product::threads)
    gemm_int8_wmma(Matrix<const int8_t> a, Matrix<const int8_t> b, Output output) {
    const int across = lab::ceil_div(b.rows, Product::side);
    Product::multiply(a, b, blockIdx.x / across * Product::side,
                      blockIdx.x % across * Product::side,
                      [&](int row, int column, int sum) { output.store(row, column, sum); });
}

void run(const int8_t *a, const int8_t *b, const float *a_scales, const float *b_scales, int *sums,
         float *c, int m, int n, int k, int scaled, cudaStream_t stream) {
    const int blocks = lab::ceil_div(m, Product::side) * lab::ceil_div(n, Product::side);
    gemm_int8_wmma<<<blocks, Product::threads, 0, stream>>>(
        {a, m, k}, {b, n, k}, Output(a_scales, b_scales, sums, c, m, n, scaled));
}
