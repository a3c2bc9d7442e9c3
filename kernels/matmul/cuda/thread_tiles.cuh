// A product with 8 x 8 sums a thread. `Layout` says how a's tile lies in shared memory, and which
// of the block's rows and columns a thread has.
#pragma once

#include "lab.cuh"

constexpr int SIDE = 16;
constexpr int THREADS = SIDE * SIDE;
constexpr int EACH = 8;
constexpr int TILE = SIDE * EACH;
constexpr int DEPTH = 16;

// `to(y, x)` is where an element of the Rows x Columns tile goes.
template <int Rows, int Columns, class Place>
__device__ void load_tile(Place to, const float *from, int rows, int columns, int top, int left) {
    const int x = threadIdx.x % Columns;
#pragma unroll
    for (int i = 0; i < Rows; i += THREADS / Columns) {
        const int y = i + threadIdx.x / Columns;
        const bool inside = top + y < rows && left + x < columns;
        to(y, x) = inside ? from[(int64_t)(top + y) * columns + left + x] : 0;
    }
}

template <class Layout>
__global__ void __launch_bounds__(THREADS, 2)
    matmul_thread_tiles(const float *a, const float *b, float *c, int m, int n, int k) {
    __shared__ Layout a_tile;
    __shared__ __align__(16) float b_tile[DEPTH][TILE];
    const int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
    const int across = lab::ceil_div(n, TILE);
    const int top = blockIdx.x / across * TILE, left = blockIdx.x % across * TILE;

    float sums[EACH][EACH] = {};
    for (int first = 0; first < k; first += DEPTH) {
        load_tile<TILE, DEPTH>([](int row, int step) -> float & { return a_tile.at(row, step); }, a,
                               m, k, top, first);
        load_tile<DEPTH, TILE>([](int step, int column) -> float & { return b_tile[step][column]; },
                               b, k, n, first, left);
        __syncthreads();
#pragma unroll
        for (int step = 0; step < DEPTH; step++) {
#pragma unroll
            for (int i = 0; i < EACH; i++) {
#pragma unroll
                for (int j = 0; j < EACH; j++) {
                    sums[i][j] +=
                        a_tile.at(Layout::place(y, i), step) * b_tile[step][Layout::place(x, j)];
                }
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < EACH; i++) {
#pragma unroll
        for (int j = 0; j < EACH; j++) {
            const int row = top + Layout::place(y, i), column = left + Layout::place(x, j);
            if (row < m && column < n) {
                c[(int64_t)row * n + column] = sums[i][j];
            }
        }
    }
}

template <class Layout>
void launch_thread_tiles(const float *a, const float *b, float *c, int m, int n, int k,
                         cudaStream_t stream) {
    const int blocks = lab::ceil_div(m, TILE) * lab::ceil_div(n, TILE);
    matmul_thread_tiles<Layout><<<blocks, THREADS, 0, stream>>>(a, b, c, m, n, k);
}
