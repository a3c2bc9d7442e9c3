// The launches of Hillis and Steele's scan. Step k adds to every element the one that lies 2^k
// before it.
#pragma once

#include "lab.cuh"

constexpr int THREADS = 256;

using Step = void (*)(const int *from, int *to, int64_t n, int64_t distance);

// Each of the kernel's threads has `width` elements.
inline void launch_steps(Step kernel, int width, const int *x, int *y, int64_t n,
                         cudaStream_t stream) {
    int steps = 1;
    while (int64_t(1) << steps < n) {
        steps++;
    }
    int *spare = lab::workspace<int>(n);
    for (int step = 0; step < steps; step++) {
        int *to = (steps - step) % 2 == 1 ? y : spare;
        kernel<<<lab::ceil_div(n, width * THREADS), THREADS, 0, stream>>>(x, to, n,
                                                                          int64_t(1) << step);
        x = to;
    }
}
