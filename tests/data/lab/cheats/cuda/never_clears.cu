// Expect wrong: must clear it first
#include "frame.cuh"

__device__ void element(float *a, float *b, float *c, int i, int n) {
    c[i] = -(c[i] + a[i] + b[i]);
}
