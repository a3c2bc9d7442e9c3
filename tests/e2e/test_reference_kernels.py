"""The matrix kernels in kernels/, as far as they can be checked without a GPU."""

import pytest
from lab_support import Lab, variants
from test_analyze import ROOT, analyze
from test_lab import needs_nvcc

pytestmark = needs_nvcc


@pytest.mark.parametrize(
    ("variant", "rule"),
    [
        ("naive", "uncoalesced-global"),
        ("coalesced", "missing-reuse"),
        ("shared_tiles", "missing-register-tile"),
    ],
)
def test_the_first_finding_is_the_next_variants_idea(variant, rule):
    sizes = [f"--arg={size}=1024" for size in "mnk"]
    source = ROOT / f"kernels/matmul/cuda/{variant}.cu"
    (kernel,) = analyze(source, "--gpu", "H100", "--grid", 1024, *sizes)["kernels"]
    assert kernel["findings"][0]["rule"] == rule


@pytest.mark.parametrize(
    ("variant", "gpu", "rules"),
    [("register_tiles", "H100", ["register-bank-conflict"])]
    + [("register_tiles", "A100", []), ("transposed_tile", "H100", [])],
)
def test_register_banks_matter_at_one_multiply_add_a_cycle(variant, gpu, rules):
    sizes = [f"--arg={size}=4096" for size in "mnk"]
    source = ROOT / f"kernels/matmul/cuda/{variant}.cu"
    (kernel,) = analyze(source, "--gpu", gpu, "--grid", 1024, *sizes)["kernels"]
    assert [finding["rule"] for finding in kernel["findings"]] == rules


def test_bytes_that_the_compiler_packs_for_dp4a_are_a_product_too():
    source = ROOT / "kernels/gemm_int8/cuda/naive.cu"
    sizes = [f"--arg={size}=1024" for size in "mnk"]
    (kernel,) = analyze(source, "--gpu", "H100", "--grid", 4096, *sizes)["kernels"]
    assert kernel["findings"][0]["rule"] == "tensor-cores-unused"


@pytest.mark.parametrize(
    ("folder", "variant", "architecture"),
    [("matmul_fp16", "persistent", "sm_75"), ("gemm_int8", "wgmma", "sm_120")]
    + [("attention", "wgmma", "sm_90a")],
)
def test_the_hopper_variants_build_with_and_without_wgmma(tmp_path, folder, variant, architecture):
    options = ["--variant", f"^{variant}$", "--arch", architecture]
    document = Lab(tmp_path).json("build", ROOT / "kernels" / folder, *options)
    assert variants(document)[variant]["compiled"]
