// The plain wmma kernel that `tensor-cores-unused` advises and bases its estimate on: one stage of
// tiles in shared memory, and 32 x 64 sums a warp.
#pragma once

#include "tiles.cuh"

#include <mma.h>
#include <type_traits>

template <class T, class Sum> struct WmmaProduct {
    static constexpr int side = 128, threads = 256, step = 16;
    static constexpr int depth = 128 / sizeof(T);

    // A fragment must start on 32 bytes, so each step of bytes gets a slab of its own.
    struct Slabs {
        static constexpr int pitch = step, period = 1;
        __device__ static int offset(int row, int chunk) {
            return (chunk * (side + 2) + row) * step;
        }
    };
    using Layout = std::conditional_t<sizeof(T) == 1, Slabs, Pitched<128 + CHUNK_BYTES>>;

    template <class Fragment>
    __device__ static void read(Fragment &fragment, const char *tile, int row, int k) {
        const char *at = tile + Layout::offset(row, k * sizeof(T) / CHUNK_BYTES);
        nvcuda::wmma::load_matrix_sync(fragment, (const T *)at, Layout::pitch / sizeof(T));
    }

    // Calls store(row, column, sum) for the block's tile of a x transposed b, beyond the edges too.
    template <class Store>
    __device__ static void multiply(Matrix<const T> a, Matrix<const T> b, int top, int left,
                                    Store store) {
        using namespace nvcuda::wmma;
        __shared__ __align__(32) char tiles[2][side * (128 + CHUNK_BYTES)];
        __shared__ __align__(32) Sum results[threads / lab::WARP][step * step];
        const int warp = threadIdx.x / lab::WARP, down = warp / 2 * 32, across = warp % 2 * 64;
        fragment<accumulator, step, step, step, Sum> sums[2][4];
#pragma unroll
        for (int i = 0; i < 8; i++) {
            fill_fragment(sums[i / 4][i % 4], 0);
        }
        for (int first = 0; first < a.columns; first += depth) {
            copy_tile<side, depth, threads, Layout>(tiles[0], a, top, first);
            copy_tile<side, depth, threads, Layout>(tiles[1], b, left, first);
            commit_copies();
            await_copies<0>();
#pragma unroll
            for (int k = 0; k < depth; k += step) {
                fragment<matrix_a, step, step, step, T, row_major> rows[2];
                fragment<matrix_b, step, step, step, T, col_major> columns;
                read(rows[0], tiles[0], down, k);
                read(rows[1], tiles[0], down + step, k);
#pragma unroll
                for (int j = 0; j < 4; j++) {
                    read(columns, tiles[1], across + j * step, k);
                    mma_sync(sums[0][j], rows[0], columns, sums[0][j]);
                    mma_sync(sums[1][j], rows[1], columns, sums[1][j]);
                }
            }
            __syncthreads();
        }
#pragma unroll
        for (int i = 0; i < 8; i++) {
            store_matrix_sync(results[warp], sums[i / 4][i % 4], step, mem_row_major);
            __syncwarp();
            for (int at = threadIdx.x % lab::WARP; at < step * step; at += lab::WARP) {
                store(top + down + i / 4 * step + at / step,
                      left + across + i % 4 * step + at % step, results[warp][at]);
            }
            __syncwarp();
        }
    }
};
