// What follows the scores where they pass through global memory. In both kernels, blockIdx.x counts
// the queries of the heads from `first_head` on.
#pragma once

#include "attention.cuh"

constexpr int THREADS = 256;
constexpr int64_t MOST_SCORES = int64_t{1} << 28;

__global__ void attention_softmax(float *scores, int length) {
    float *row = scores + (int64_t)blockIdx.x * length;
    float maximum = -INFINITY, total = 0;
    for (int key = threadIdx.x; key < length; key += THREADS) {
        maximum = fmaxf(maximum, row[key]);
    }
    const float offset = offset_for(lab::block_max(maximum));
    for (int key = threadIdx.x; key < length; key += THREADS) {
        total += exp2f(row[key] - offset);
    }
    const float inverse = inverse_of(lab::block_sum(total));
    for (int key = threadIdx.x; key < length; key += THREADS) {
        row[key] = exp2f(row[key] - offset) * inverse;
    }
}

__global__ void attention_values(Attention p, int first_head, const float *weights) {
    const int head = first_head + blockIdx.x / p.length, query = blockIdx.x % p.length;
    const float *row = weights + (int64_t)blockIdx.x * p.length;
    for (int column = threadIdx.x; column < p.dim; column += blockDim.x) {
        float sum = 0;
        for (int key = 0; key < p.length; key++) {
            sum += row[key] * __half2float(*p.head_of(p.v, head).at(key, column));
        }
        *p.head_of(p.o, head).at(query, column) = __float2half(sum);
    }
}

// `score(first_head, heads, scores)` launches the kernel that fills in those heads' scores.
template <class Score> void attend_in_steps(const Attention &p, cudaStream_t stream, Score score) {
    const int64_t head_scores = (int64_t)p.length * p.length;
    const int heads_at_once = min(p.heads, (int)lab::ceil_div(MOST_SCORES, head_scores));
    float *scores = lab::workspace<float>(heads_at_once * head_scores);
    for (int head = 0; head < p.heads; head += heads_at_once) {
        const int heads = min(heads_at_once, p.heads - head), rows = heads * p.length;
        score(head, heads, scores);
        attention_softmax<<<rows, THREADS, 0, stream>>>(scores, p.length);
        attention_values<<<rows, min(p.dim, THREADS), 0, stream>>>(p, head, scores);
    }
}
