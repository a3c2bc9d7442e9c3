// Expands each token's compressed latent into the keys of all attention heads, on tensor cores:
// keys (tokens x width) = latents (tokens x RANK) times the transpose of weights (width x RANK).
//
// kind: fault
// rule: uncoalesced-global
// at: *reinterpret_cast<half2 *>(upper) =
// at: *reinterpret_cast<half2 *>(lower) =
#include "../harness.cuh"

constexpr int RANK = 256;
constexpr int TILE_M = 128, TILE_N = 256, TILE_K = 64, STAGES = 3, THREADS = 256;
constexpr int PITCH = TILE_K + 8, STAGE_HALVES = (TILE_M + TILE_N) * PITCH;
constexpr int SHARED_BYTES = STAGES * STAGE_HALVES * sizeof(half);

__device__ __forceinline__ unsigned shared_address(const half *pointer) {
    return unsigned(__cvta_generic_to_shared(pointer));
}

template <int ROWS> __device__ __forceinline__ void copy_rows(half *tile, const half *source) {
#pragma unroll
    for (int pass = 0; pass < ROWS / 32; pass++) {
        int row = pass * 32 + threadIdx.x / 8, k = threadIdx.x % 8 * 8;
        unsigned to = shared_address(tile + row * PITCH + k);
        const half *from = source + row * RANK + k;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
    }
}

// Commits a group even past the last chunk, so that the count of pending groups stays the same.
__device__ __forceinline__ void prefetch(half *shared, const half *a, const half *b, int chunk) {
    if (chunk < RANK / TILE_K) {
        half *stage = shared + chunk % STAGES * STAGE_HALVES;
        copy_rows<TILE_M>(stage, a + chunk * TILE_K);
        copy_rows<TILE_N>(stage + TILE_M * PITCH, b + chunk * TILE_K);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
}

__device__ __forceinline__ void load_fragments(unsigned (&r)[4], const half *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(shared_address(row))
                 : "memory");
}

__device__ __forceinline__ void mma(float (&c)[4], const unsigned (&a)[4], unsigned b0,
                                    unsigned b1) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// The eight warps stand two by four, and each sums 64 x 64 results of the block's tile.
__device__ __forceinline__ void multiply_tile(float (&acc)[4][8][4], half *shared,
                                              const half *latents, const half *weights) {
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const half *a = latents + size_t(blockIdx.y) * TILE_M * RANK;
    const half *b = weights + size_t(blockIdx.x) * TILE_N * RANK;
    const int a_offset = (warp / 4 * 64 + lane % 16) * PITCH + lane / 16 * 8;
    const int b_offset =
        (TILE_M + warp % 4 * 64 + lane / 16 * 8 + lane % 8) * PITCH + lane / 8 % 2 * 8;
#pragma unroll
    for (int chunk = 0; chunk < STAGES - 1; chunk++) {
        prefetch(shared, a, b, chunk);
    }
#pragma unroll
    for (int chunk = 0; chunk < RANK / TILE_K; chunk++) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
        prefetch(shared, a, b, chunk + STAGES - 1);
        const half *stage = shared + chunk % STAGES * STAGE_HALVES;
#pragma unroll
        for (int k = 0; k < TILE_K; k += 16) {
            unsigned a_frag[4][4], b_frag[4][4];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                load_fragments(a_frag[i], stage + a_offset + i * 16 * PITCH + k);
                load_fragments(b_frag[i], stage + b_offset + i * 16 * PITCH + k);
            }
#pragma unroll
            for (int m = 0; m < 4; m++) {
#pragma unroll
                for (int n = 0; n < 4; n++) {
                    mma(acc[m][2 * n], a_frag[m], b_frag[n][0], b_frag[n][1]);
                    mma(acc[m][2 * n + 1], a_frag[m], b_frag[n][2], b_frag[n][3]);
                }
            }
        }
    }
}

__global__ void __launch_bounds__(THREADS)
    expand_latents(const half *latents, const half *weights, half *keys, int width) {
    extern __shared__ __align__(16) half shared[];
    float acc[4][8][4] = {};
    multiply_tile(acc, shared, latents, weights);

    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int row = blockIdx.y * TILE_M + warp / 4 * 64 + lane / 4;
    const int column = blockIdx.x * TILE_N + warp % 4 * 64 + lane % 4 * 2;
#pragma unroll
    for (int m = 0; m < 4; m++) {
#pragma unroll
        for (int n = 0; n < 8; n++) {
            half *upper = keys + size_t(row + m * 16) * width + column + n * 8;
            half *lower = upper + 8 * width;
            *reinterpret_cast<half2 *>(upper) = __floats2half2_rn(acc[m][n][0], acc[m][n][1]);
            *reinterpret_cast<half2 *>(lower) = __floats2half2_rn(acc[m][n][2], acc[m][n][3]);
        }
    }
}

// The results pass through shared memory, so that a warp writes a whole row of the tile at once.
__global__ void __launch_bounds__(THREADS)
    expand_latents_mended(const half *latents, const half *weights, half *keys, int width) {
    extern __shared__ __align__(16) half shared[];
    float acc[4][8][4] = {};
    multiply_tile(acc, shared, latents, weights);
    __syncthreads();

    constexpr int OUT_PITCH = TILE_N + 8;
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    half *mine = shared + (warp / 4 * 64 + lane / 4) * OUT_PITCH + warp % 4 * 64 + lane % 4 * 2;
#pragma unroll
    for (int m = 0; m < 4; m++) {
#pragma unroll
        for (int n = 0; n < 8; n++) {
            half2 *pair = reinterpret_cast<half2 *>(mine + m * 16 * OUT_PITCH + n * 8);
            pair[0] = __floats2half2_rn(acc[m][n][0], acc[m][n][1]);
            pair[8 * OUT_PITCH / 2] = __floats2half2_rn(acc[m][n][2], acc[m][n][3]);
        }
    }
    __syncthreads();

    half *corner = keys + size_t(blockIdx.y) * TILE_M * width + blockIdx.x * TILE_N;
#pragma unroll
    for (int pass = 0; pass < TILE_M / 8; pass++) {
        const int row = pass * 8 + warp;
        reinterpret_cast<uint4 *>(corner + row * width)[lane] =
            reinterpret_cast<const uint4 *>(shared + row * OUT_PITCH)[lane];
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int tokens = 16896, width = 4096;
    half *latents = harness.random<half>(tokens * RANK, -1, 1);
    half *weights = harness.random<half>(width * RANK, -0.25, 0.25);
    half *keys = harness.output<half>(size_t(tokens) * width);
    for (auto kernel : {expand_latents, expand_latents_mended}) {
        check(
            cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES),
            "cudaFuncSetAttribute");
    }
    const dim3 grid(width / TILE_N, tokens / TILE_M);
    harness.variant("slow", [&] {
        expand_latents<<<grid, THREADS, SHARED_BYTES>>>(latents, weights, keys, width);
    });
    harness.variant("mended", [&] {
        expand_latents_mended<<<grid, THREADS, SHARED_BYTES>>>(latents, weights, keys, width);
    });
    return harness.finish();
}
