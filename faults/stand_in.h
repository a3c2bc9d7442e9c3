// Stands in for the CUDA runtime in launches.py, where a kernel's body is a call of
// record_launch. Device memory is only addresses: no case reads it back before it launches.
#pragma once

#include <cuda_runtime.h>
#include <dlfcn.h>

#include <cstdint>
#include <cstdio>

#undef __global__
#define __global__ __attribute__((noipa))
#define __launch_bounds__(...)

// Only aliases and the signatures of device functions name these.
namespace cooperative_groups {}
namespace nvcuda::wmma {
struct accumulator;
struct matrix_a;
struct matrix_b;
struct row_major;
struct col_major;
template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {};
} // namespace nvcuda::wmma

inline void configure_launch(dim3 grid, dim3 block, size_t shared = 0) {
    printf("{\"grid\": [%u, %u, %u], \"block\": [%u, %u, %u], \"shared\": %zu, ", grid.x, grid.y,
           grid.z, block.x, block.y, block.z, shared);
}

inline void print_argument(const void *bytes, size_t size, const char *&separator) {
    printf("%s\"", separator);
    for (size_t i = 0; i < size; i++) {
        printf("%02x", static_cast<const unsigned char *>(bytes)[i]);
    }
    printf("\"");
    separator = ", ";
}

template <class... T> __attribute__((noipa)) void record_launch(const T &...arguments) {
    Dl_info caller = {};
    dladdr(__builtin_return_address(0), &caller);
    printf("\"kernel\": \"%s\", \"arguments\": [", caller.dli_sname ? caller.dli_sname : "");
    const char *separator = "";
    (print_argument(&arguments, sizeof arguments, separator), ...);
    printf("]}\n");
}

inline cudaError_t allocate_addresses(void *pointer, size_t bytes) {
    constexpr uintptr_t PAGE_BYTES = 2 << 20;
    static uintptr_t next = uintptr_t(0x7f) << 40;
    *static_cast<uintptr_t *>(pointer) = next;
    next += (bytes / PAGE_BYTES + 1) * PAGE_BYTES;
    return cudaSuccess;
}

// Of the H200 that the reports were made on.
inline cudaError_t count_sms(int *count) {
    *count = 132;
    return cudaSuccess;
}

// Likewise, for a kernel that its registers do not hold back.
inline cudaError_t count_resident(int *blocks, int threads, size_t shared) {
    int by_threads = 2048 / threads, by_shared = 228 * 1024 / (shared + 1024);
    *blocks = by_threads < by_shared ? by_threads : by_shared;
    return cudaSuccess;
}

#define cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, ...)                         \
    count_resident(blocks, __VA_ARGS__)
#define cudaMalloc allocate_addresses
#define cudaDeviceGetAttribute(count, ...) count_sms(count)
#define cudaGetErrorString(...) ""
#define cudaDeviceSynchronize() cudaSuccess
#define cudaGetLastError() cudaSuccess
#define cudaEventCreate(...) cudaSuccess
#define cudaEventElapsedTime(...) cudaSuccess
#define cudaEventRecord(...) cudaSuccess
#define cudaEventSynchronize(...) cudaSuccess
#define cudaFuncSetAttribute(...) cudaSuccess
#define cudaMemcpy(...) cudaSuccess
#define cudaMemcpyToSymbol(...) cudaSuccess
#define cudaMemset(...) cudaSuccess
#define cudaMemsetAsync(...) cudaSuccess
