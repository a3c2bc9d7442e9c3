// The baseline: cuBLAS in true FP32.
#include "../../cuda/cublas.cu"
