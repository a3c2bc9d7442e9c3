// A 1 by 1 convolution on signed bytes: pixels by channels, times the transpose of the filters.
//
// kind: fault
// rule: tensor-cores-unused
// at: acc[i][j] += pixel_tile[
#include "../harness.cuh"

#include <mma.h>

constexpr int CHANNELS = 128, FILTERS = 128;

// A block of 256 threads makes 64 by 64 sums, 4 by 4 to a thread.
__global__ void pointwise_int8(const int8_t *__restrict__ pixels,
                               const int8_t *__restrict__ filters, int *__restrict__ sums) {
    __shared__ int pixel_tile[64][33], filter_tile[64][33];
    const int tx = threadIdx.x % 16, ty = threadIdx.x / 16;
    const int p0 = blockIdx.y * 64, f0 = blockIdx.x * 64;
    int acc[4][4] = {};
    for (int c0 = 0; c0 < CHANNELS; c0 += 32) {
#pragma unroll
        for (int pass = 0; pass < 8; pass++) {
            int r = pass * 8 + threadIdx.x / 32, c = threadIdx.x % 32;
            pixel_tile[r][c] = pixels[(p0 + r) * CHANNELS + c0 + c];
            filter_tile[r][c] = filters[(f0 + r) * CHANNELS + c0 + c];
        }
        __syncthreads();
#pragma unroll 8
        for (int c = 0; c < 32; c++) {
            for (int i = 0; i < 4; i++) {
                for (int j = 0; j < 4; j++) {
                    acc[i][j] += pixel_tile[ty + 16 * i][c] * filter_tile[tx + 16 * j][c];
                }
            }
        }
        __syncthreads();
    }
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++) {
            sums[size_t(p0 + ty + 16 * i) * FILTERS + f0 + tx + 16 * j] = acc[i][j];
        }
    }
}

// A block takes 128 pixels, 16 to a warp. Shared memory holds slabs of 16 channels, so that every
// fragment starts on a 32-byte boundary.
__global__ void __launch_bounds__(256)
    pointwise_int8_mended(const int8_t *__restrict__ pixels, const int8_t *__restrict__ filters,
                          int *__restrict__ sums) {
    using namespace nvcuda::wmma;
    constexpr int SLABS = CHANNELS / 16;
    __shared__ __align__(32) signed char left[SLABS][128 + 2][16];
    __shared__ __align__(32) signed char right[SLABS][FILTERS + 2][16];
    const size_t p0 = size_t(blockIdx.x) * 128;
    auto *pixel_words = reinterpret_cast<const int4 *>(pixels + p0 * CHANNELS);
    auto *filter_words = reinterpret_cast<const int4 *>(filters);
#pragma unroll
    for (int pass = 0; pass < 128 * SLABS / 256; pass++) {
        int w = pass * 256 + threadIdx.x;
        *reinterpret_cast<int4 *>(left[w % SLABS][w / SLABS]) = pixel_words[w];
        *reinterpret_cast<int4 *>(right[w % SLABS][w / SLABS]) = filter_words[w];
    }
    __syncthreads();
    const int row = threadIdx.x / 32 * 16;
    fragment<matrix_a, 16, 16, 16, signed char, row_major> a[SLABS];
#pragma unroll
    for (int s = 0; s < SLABS; s++) {
        load_matrix_sync(a[s], left[s][row], 16);
    }
    for (int f = 0; f < FILTERS; f += 16) {
        fragment<accumulator, 16, 16, 16, int> c;
        fill_fragment(c, 0);
#pragma unroll
        for (int s = 0; s < SLABS; s++) {
            fragment<matrix_b, 16, 16, 16, signed char, col_major> b;
            load_matrix_sync(b, right[s][f], 16);
            mma_sync(c, a[s], b, c);
        }
        store_matrix_sync(sums + (p0 + row) * FILTERS + f, c, FILTERS, mem_row_major);
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int count = 640 * 480;
    int8_t *pixels = harness.random<int8_t>(size_t(count) * CHANNELS, -127, 127);
    int8_t *filters = harness.random<int8_t>(FILTERS * CHANNELS, -127, 127);
    int *sums = harness.output<int>(size_t(count) * FILTERS);
    harness.variant("slow", [&] {
        pointwise_int8<<<dim3(FILTERS / 64, count / 64), 256>>>(pixels, filters, sums);
    });
    harness.variant("mended",
                    [&] { pointwise_int8_mended<<<count / 128, 256>>>(pixels, filters, sums); });
    return harness.finish();
}
