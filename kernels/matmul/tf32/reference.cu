#include "../reference.cu"
