// Idea: warpwise's advice on `unfused`, taken at its word: the scores come from a plain wmma
// kernel, and the other two kernels stay. Expected: the scores take what the finding says, and the
// weighted sum is then most of the time. Reading: `warpwise explain tensor-cores-unused`.
#include "../../common/product_wmma.cuh"
#include "unfused.cuh"

using Product = WmmaProduct<half, float>;

__global__ void __launch_bounds__(Product::threads)
    attention_scores_wmma(Attention p, int first_head, float *scores) {
    const int across = lab::ceil_div(p.length, Product::side);
    const int head = blockIdx.x / across / across;
    const Matrix<float> own = {scores + (int64_t)head * p.length * p.length, p.length, p.length};
    Product::multiply(p.head_of(p.q, first_head + head), p.head_of(p.k, first_head + head),
                      blockIdx.x / across % across * Product::side,
                      blockIdx.x % across * Product::side, [&](int query, int key, float sum) {
                          if (own.has(query, key)) {
                              *own.at(query, key) = p.sees(query, key) ? sum * p.scale : -INFINITY;
                          }
                      });
}

static void attend(const Attention &p, cudaStream_t stream) {
    const int across = lab::ceil_div(p.length, Product::side);
    attend_in_steps(p, stream, [&](int first_head, int heads, float *scores) {
        attention_scores_wmma<<<heads * across * across, Product::threads, 0, stream>>>(
            p, first_head, scores);
    });
}
