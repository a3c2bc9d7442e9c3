// Idea: tiles arrive by asynchronous copies, steps ahead of their use, and each warp reads its own
// compact tile 16 bytes at a time, one multiply ahead. No load is then waited for.
// Expected: about 1.2 times transposed_tile, with nine instructions in ten being multiplies.
// Reading: CUTLASS, "Efficient GEMM in CUDA"; CUDA C++ Programming Guide, "Asynchronous Data
// Copies".
#include "../../common/tiles.cuh"

constexpr int TILE = 128;
constexpr int DEPTH = 16;
constexpr int STAGES = 3;
constexpr int EACH = 8;
constexpr int THREADS = TILE * TILE / (EACH * EACH);
constexpr int LANES_DOWN = 4;
constexpr int LANES_ACROSS = 8;
constexpr int WARPS_ACROSS = TILE / (LANES_ACROSS * EACH);

using Four = Vector<float, 4>;
using Sums = Four[EACH][EACH / 4];
using Order = TileOrder<TILE, TILE>;

struct Stage {
    // Transposed. The spare chunk puts the words that a warp copies together in different banks.
    Four a[DEPTH][TILE / 4 + 1];
    Four b[DEPTH][TILE / 4];
};

// A thread's piece of one column of a and one row of b. `at` is its first four in each.
struct Operands {
    Four a[EACH / 4];
    Four b[EACH / 4];

    __device__ void read(const Stage &stage, int k, int2 at) {
#pragma unroll
        for (int i = 0; i < EACH / 4; i++) {
            a[i] = stage.a[k][at.y + i * LANES_DOWN];
        }
#pragma unroll
        for (int j = 0; j < EACH / 4; j++) {
            b[j] = stage.b[k][at.x + j * LANES_ACROSS];
        }
    }

    // Down one column and up the next, so that each multiply has a factor in common with the last.
    // The SM then reads two registers for it, and not three.
    __device__ void multiply(Sums &sums) const {
#pragma unroll
        for (int step = 0; step < EACH * EACH; step++) {
            const int j = step / EACH;
            const int i = j % 2 ? EACH - 1 - step % EACH : step % EACH;
            sums[i][j / 4].items[j % 4] += a[i / 4].items[i % 4] * b[j / 4].items[j % 4];
        }
    }
};

// Eight lanes copy one 32-byte sector of a row.
__device__ inline void copy_transposed(Stage &stage, Matrix<const float> a, int top, int left) {
    constexpr int pitch = sizeof stage.a[0] / sizeof(float);
    const int x = threadIdx.x % 8, y = threadIdx.x / 8;
    float *to = reinterpret_cast<float *>(stage.a[x]) + y;
    const float *from = a.at(top + y, left + x);
    if (a.has(top + TILE - 1, left + DEPTH - 1)) {
#pragma unroll
        for (int i = 0; i < TILE; i += THREADS / 8) {
#pragma unroll
            for (int j = 0; j < DEPTH; j += 8) {
                copy_word(to + j * pitch + i, from + (int64_t)i * a.columns + j);
            }
        }
        return;
    }
#pragma unroll 1
    for (int i = 0; i < TILE; i += THREADS / 8) {
        for (int j = 0; j < DEPTH; j += 8) {
            if (a.has(top + y + i, left + x + j)) {
                copy_word(to + j * pitch + i, from + (int64_t)i * a.columns + j);
            } else {
                to[j * pitch + i] = 0;
            }
        }
    }
}

// Lanes come in squares of 2 x 2. Shared memory then serves each 16-byte read in two passes.
__device__ inline int2 place_in_tile() {
    const int warp = threadIdx.x / lab::WARP, lane = threadIdx.x % lab::WARP;
    const int x = lane % 2 + lane / 4 % (LANES_ACROSS / 2) * 2;
    const int y = lane / 2 % 2 + lane / (2 * LANES_ACROSS) * 2;
    return {warp % WARPS_ACROSS * LANES_ACROSS * EACH / 4 + x,
            warp / WARPS_ACROSS * LANES_DOWN * EACH / 4 + y};
}

// A 16-byte store needs four registers in a row, which would put each sum in the same bank as its
// factor from b. Adding zero makes a copy, and leaves the compiler free to place the sums.
__device__ inline Four copy_of(Four sums) {
    for (float &sum : sums.items) {
        sum += 0.0f;
    }
    return sums;
}

__global__ void __launch_bounds__(THREADS, 2)
    matmul_warp_tiles(Matrix<const float> a, Matrix<const float> b, Matrix<float> c) {
    extern __shared__ Stage stages[];
    const int2 corner = Order(c.rows, c.columns).corner(blockIdx.x), at = place_in_tile();
    const auto load = [&](int step, int stage) {
        copy_transposed(stages[stage], a, corner.y, step * DEPTH);
        copy_tile<DEPTH, TILE, THREADS, Pitched<sizeof(Stage::b[0])>>((char *)stages[stage].b, b,
                                                                      step * DEPTH, corner.x);
    };
    Pipeline<STAGES, decltype(load)> pipeline(lab::ceil_div(a.columns, DEPTH), load);
    Sums sums = {};
    Operands even, odd;

    even.read(stages[pipeline.next()], 0, at);
#pragma unroll 1
    for (int step = 0; step < pipeline.steps; step++) {
        pipeline.refill();
#pragma unroll
        for (int k = 0; k < DEPTH; k += 2) {
            odd.read(stages[pipeline.stage], k + 1, at);
            even.multiply(sums);
            // A step's last read is from the next stage, so that multiplies follow the barrier.
            even.read(stages[k + 2 < DEPTH ? pipeline.stage : pipeline.next()], (k + 2) % DEPTH,
                      at);
            odd.multiply(sums);
        }
    }
#pragma unroll
    for (int i = 0; i < EACH; i++) {
#pragma unroll
        for (int j = 0; j < EACH / 4; j++) {
            store_vector(c, corner.y + (at.y + i / 4 * LANES_DOWN) * 4 + i % 4,
                         corner.x + (at.x + j * LANES_ACROSS) * 4, copy_of(sums[i][j]));
        }
    }
}

void run(const float *a, const float *b, float *c, int m, int n, int k, cudaStream_t stream) {
    launch_with_shared(matmul_warp_tiles, Order(m, n).count(), THREADS, STAGES * sizeof(Stage),
                       stream, Matrix<const float>{a, m, k}, Matrix<const float>{b, k, n},
                       Matrix<float>{c, m, n});
}
