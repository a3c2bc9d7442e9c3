// Idea: the formula as it is written, in three kernels: scores, softmax, weighted sum. The scores
// pass through global memory, a few heads at a time.
// Expected: well under 1% of the tensor cores' peak, and memory that grows with length squared.
// Reading: Vaswani et al., "Attention Is All You Need", 2017.
#include "unfused.cuh"

__device__ float dot(const half *q, const half *k, int dim) {
    float sum = 0;
    for (int i = 0; i < dim; i++) {
        sum += __half2float(q[i]) * __half2float(k[i]);
    }
    return sum;
}

// A block for each query.
__global__ void attention_scores(Attention p, int first_head, float *scores) {
    const int head = first_head + blockIdx.x / p.length, query = blockIdx.x % p.length;
    const half *q = p.head_of(p.q, head).at(query, 0);
    for (int key = threadIdx.x; key < p.length; key += THREADS) {
        const half *k = p.head_of(p.k, head).at(key, 0);
        scores[(int64_t)blockIdx.x * p.length + key] =
            p.sees(query, key) ? dot(q, k, p.dim) * p.scale : -INFINITY;
    }
}

static void attend(const Attention &p, cudaStream_t stream) {
    attend_in_steps(p, stream, [&](int first_head, int heads, float *scores) {
        attention_scores<<<heads * p.length, THREADS, 0, stream>>>(p, first_head, scores);
    });
}
