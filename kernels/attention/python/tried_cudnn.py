"""Idea: warpwise's advice on `torch_flash`, taken at its word: cuDNN's back end."""

import torch  # type: ignore[import-not-found]
from torch.nn.attention import SDPBackend, sdpa_kernel  # type: ignore[import-not-found]

# cuDNN builds a kernel for each shape, which takes far longer than a small case does.
LEAST_LENGTH = 2048


def run(
    q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: int, density: float
) -> torch.Tensor:
    if density < 1 or q.shape[2] < LEAST_LENGTH:
        raise NotImplementedError("it is tried on the long cases without a block mask")
    if torch.cuda.get_device_capability() < (9, 0):
        raise NotImplementedError("the advice is for Hopper")
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=bool(causal))
