// Profit and loss of portfolios under market scenarios: exposures (M x K) times shocks (K x N).
//
// kind: fault
// rule: register-bank-conflict
// at: results[i * TN + j] += regM[i] * regN[j];
#include "../harness.cuh"

constexpr int BM = 128, BN = 128, BK = 8, TM = 8, TN = 8;
constexpr int THREADS = BM * BN / (TM * TN);

// A thread's i-th row or column: four neighbours in each half of the tile.
__device__ __forceinline__ int owned(int thread, int i) {
    return i / 4 * 64 + thread * 4 + i % 4;
}

__global__ void __launch_bounds__(THREADS)
    portfolio_scenarios(int N, int K, const float *A, const float *B, float *C) {
    __shared__ __align__(16) float As[BM * BK];
    __shared__ __align__(16) float Bs[BK * BN];

    const int threadCol = threadIdx.x % (BN / TN), threadRow = threadIdx.x / (BN / TN);
    const int innerColA = threadIdx.x % BK, innerRowA = threadIdx.x / BK;
    const int innerColB = threadIdx.x % BN, innerRowB = threadIdx.x / BN;
    A += blockIdx.y * BM * K;
    B += blockIdx.x * BN;
    C += blockIdx.y * BM * N + blockIdx.x * BN;

    float results[TM * TN] = {0.0f};
    float regM[TM], regN[TN];
    for (int bk = 0; bk < K; bk += BK) {
#pragma unroll
        for (int offset = 0; offset < BM; offset += THREADS / BK) {
            As[(innerRowA + offset) * BK + innerColA] = A[(innerRowA + offset) * K + innerColA];
        }
#pragma unroll
        for (int offset = 0; offset < BK; offset += THREADS / BN) {
            Bs[(innerRowB + offset) * BN + innerColB] = B[(innerRowB + offset) * N + innerColB];
        }
        __syncthreads();
        A += BK;
        B += BK * N;

#pragma unroll
        for (int dot = 0; dot < BK; ++dot) {
#pragma unroll
            for (int i = 0; i < TM; ++i) {
                regM[i] = As[owned(threadRow, i) * BK + dot];
            }
#pragma unroll
            for (int j = 0; j < TN; ++j) {
                regN[j] = Bs[dot * BN + owned(threadCol, j)];
            }
#pragma unroll
            for (int i = 0; i < TM; ++i) {
#pragma unroll
                for (int j = 0; j < TN; ++j) {
                    results[i * TN + j] += regM[i] * regN[j];
                }
            }
        }
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < TM; ++i) {
#pragma unroll
        for (int j = 0; j < TN; j += 4) {
            const float *r = &results[i * TN + j];
            *reinterpret_cast<float4 *>(&C[owned(threadRow, i) * N + owned(threadCol, j)]) =
                make_float4(r[0], r[1], r[2], r[3]);
        }
    }
}

// The tile of A is stored transposed.
__global__ void __launch_bounds__(THREADS)
    portfolio_scenarios_mended(int N, int K, const float *A, const float *B, float *C) {
    __shared__ __align__(16) float As[BK * (BM + 4)];
    __shared__ __align__(16) float Bs[BK * BN];

    const int threadCol = threadIdx.x % (BN / TN), threadRow = threadIdx.x / (BN / TN);
    const int innerColA = threadIdx.x % BK, innerRowA = threadIdx.x / BK;
    const int innerColB = threadIdx.x % BN, innerRowB = threadIdx.x / BN;
    A += blockIdx.y * BM * K;
    B += blockIdx.x * BN;
    C += blockIdx.y * BM * N + blockIdx.x * BN;

    float results[TM * TN] = {0.0f};
    float regM[TM], regN[TN];
    for (int bk = 0; bk < K; bk += BK) {
#pragma unroll
        for (int offset = 0; offset < BM; offset += THREADS / BK) {
            As[innerColA * (BM + 4) + innerRowA + offset] = A[(innerRowA + offset) * K + innerColA];
        }
#pragma unroll
        for (int offset = 0; offset < BK; offset += THREADS / BN) {
            Bs[(innerRowB + offset) * BN + innerColB] = B[(innerRowB + offset) * N + innerColB];
        }
        __syncthreads();
        A += BK;
        B += BK * N;

#pragma unroll
        for (int dot = 0; dot < BK; ++dot) {
#pragma unroll
            for (int i = 0; i < TM; ++i) {
                regM[i] = As[dot * (BM + 4) + owned(threadRow, i)];
            }
#pragma unroll
            for (int j = 0; j < TN; ++j) {
                regN[j] = Bs[dot * BN + owned(threadCol, j)];
            }
#pragma unroll
            for (int i = 0; i < TM; ++i) {
#pragma unroll
                for (int j = 0; j < TN; ++j) {
                    results[i * TN + j] += regM[i] * regN[j];
                }
            }
        }
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < TM; ++i) {
#pragma unroll
        for (int j = 0; j < TN; j += 4) {
            const float *r = &results[i * TN + j];
            *reinterpret_cast<float4 *>(&C[owned(threadRow, i) * N + owned(threadCol, j)]) =
                make_float4(r[0], r[1], r[2], r[3]);
        }
    }
}

int main(int argc, char **argv) {
    Harness harness(argc, argv);
    const int M = 4224, N = 2048, K = 1024;
    float *exposures = harness.random<float>(M * K, -1, 1);
    float *shocks = harness.random<float>(K * N, -0.1, 0.1);
    float *profits = harness.output<float>(M * N);
    const dim3 grid(N / BN, M / BM);
    harness.variant(
        "slow", [&] { portfolio_scenarios<<<grid, THREADS>>>(N, K, exposures, shocks, profits); });
    harness.variant("mended", [&] {
        portfolio_scenarios_mended<<<grid, THREADS>>>(N, K, exposures, shocks, profits);
    });
    return harness.finish();
}
