// Loops that multiply bytes from memory. Only the first is a matrix product.
using byte = unsigned char;

template <class Step> __device__ void over(int *out, int n, int depth, Step step) {
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y, sum = 0;
    for (int i = 0; i < depth; i++) {
        sum = step(sum, x, y, i);
    }
    out[y * n + x] = sum;
}

#define KERNEL(name, next)                                                                         \
    __global__ void name(const byte *a, const byte *b, int *out, int n, int depth) {               \
        over(out, n, depth, [=](int sum, int x, int y, int i) { return next; });                   \
    }

KERNEL(product, sum + a[y * depth + i] * b[i * n + x])
KERNEL(largest, max(sum, a[y * depth + i] * b[i * n + x]))
KERNEL(rounded, sum + (a[y * depth + i] * b[i * n + x] + 128) / 256)
KERNEL(weighted_least, sum + min(a[y * depth + i], b[i * n + x]) * a[i])
KERNEL(filter, sum + a[y * n + x + i] * b[i])
KERNEL(by_channel, sum + a[(y + i) * n + x] * b[i * n + x])
