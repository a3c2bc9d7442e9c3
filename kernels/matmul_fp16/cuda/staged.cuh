// The wgmma product whose results leave through shared memory and TMA.
#pragma once

#include "../../common/product_wgmma.cuh"
#include "with_mma.cuh"

using Product = WgmmaProduct<half, float, Operand::transposed>;

// Each warp stores its 16 rows as panels of 64 columns, and fills one while another leaves. That is
// all the shared memory that the ring leaves over.
using Panel = Swizzled<16>;
constexpr int PANELS_PER_WARP = 2;
constexpr int WARP_BYTES = PANELS_PER_WARP * Panel::panel_bytes;
constexpr int SHARED_BYTES = Product::shared_bytes + Product::multiplying_warps * WARP_BYTES;

#if HAS_WGMMA
constexpr int PANEL_COLUMNS = Panel::pitch / sizeof(half);

// Rounds two neighbouring blocks of sums and stores them, as ldmatrix would read them.
__device__ inline void store_fragment(uint32_t address, float (&left)[4], float (&right)[4]) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(address),
                 "r"(pack_halves(left[0], left[1])), "r"(pack_halves(left[2], left[3])),
                 "r"(pack_halves(right[0], right[1])), "r"(pack_halves(right[2], right[3]))
                 : "memory");
}

__device__ inline void store_rows(const CUtensorMap &c, int top, int left, Product::Sums &sums) {
    const unsigned lane = threadIdx.x % lab::WARP, warp = (threadIdx.x - WARPGROUP) / lab::WARP;
    const uint32_t panels = first_tile() + Product::ring_bytes + warp * WARP_BYTES;
#pragma unroll
    for (int i = 0; i < Product::columns / PANEL_COLUMNS; i++) {
        const uint32_t panel = panels + i % PANELS_PER_WARP * Panel::panel_bytes;
        await_stores<PANELS_PER_WARP - 1>();
        __syncwarp();
#pragma unroll
        for (int block = 0; block < 8; block += 2) {
            store_fragment(panel + Panel::offset(lane % 16, block + lane / 16), sums[i * 8 + block],
                           sums[i * 8 + block + 1]);
        }
        fence_for_engine();
        __syncwarp();
        if (lane == 0) {
            store_panel(panel, c, top, left + i * PANEL_COLUMNS);
        }
    }
}
#endif

__global__ void WGMMA_BOUNDS(Product::threads)
    matmul_fp16_staged(const __grid_constant__ Product product,
                       const __grid_constant__ CUtensorMap c) {
#if HAS_WGMMA
    product.multiply(
        [&](int top, int left, Product::Sums &sums) { store_rows(c, top, left, sums); });
    await_stores<0>();
#endif
}

// The tiles are dealt out among at most `most_blocks`.
inline void multiply_staged(const half *a, const half *b, half *c, int m, int n, int k,
                            int most_blocks, cudaStream_t stream) {
    Product product(m, n, k);
    CUtensorMap c_map;
    if (runs_wgmma(matmul_fp16_staged) && product.map({a, m, k}, {b, k, n}) &&
        map_panels(&c_map, Matrix<half>{c, m, n}, 16)) {
        launch_with_shared(matmul_fp16_staged, min(product.order.count(), most_blocks),
                           Product::threads, SHARED_BYTES, stream, product, c_map);
    } else {
        multiply_with_mma({a, m, k}, {b, k, n}, {c, m, n}, stream);
    }
}
