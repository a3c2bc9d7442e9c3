"""`repeated-pass`: which loops read the same data, and whether the caches still have it."""

import shutil
import subprocess

import pytest
from test_analyze import ROOT, TUNING, analyze

ROWS = 4096
GPUS = {"T4": 75, "A100": 80, "RTX 4090": 89, "H200": 90, "B200": 100, "RTX 5090": 120}

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")


def model(folder, gpu, columns):
    cubin = folder / "passes.cubin"
    command = ["nvcc", f"-arch=sm_{GPUS[gpu]}", "-lineinfo", "-cubin", "-o", cubin]
    subprocess.run([*command, ROOT / "tests/data/passes.cu"], check=True)
    launch = ["--gpu", gpu, "--grid", ROWS, "--block", 256, "--arg", f"2={columns}"]
    return {kernel["name"]: kernel for kernel in analyze(cubin, *launch)["kernels"]}


def rules_of(kernel):
    return [finding["rule"] for finding in kernel["findings"]]


@needs_nvcc
@pytest.mark.parametrize("gpu", GPUS)
def test_only_loops_over_the_same_addresses_are_passes(tmp_path, gpu):
    kernels = model(tmp_path, gpu, 16384)
    named = {
        name: finding
        for name, kernel in kernels.items()
        for finding in kernel["findings"]
        if finding["rule"] == "repeated-pass"
    }
    assert len(kernels) == 11 and set(named) == {name for name in kernels if "again" in name}
    for name, finding in named.items():
        assert "twice" in finding["title"] and "64 KB" in finding["evidence"][0]["text"], name


@needs_nvcc
def test_short_rows_come_from_the_caches(tmp_path):
    kernel = model(tmp_path, "H200", 1024)["again_plain"]
    assert "repeated-pass" not in rules_of(kernel)
    assert kernel["metrics"]["dram_read_bytes"]["value"] == pytest.approx(4 * ROWS * 1024, rel=0.05)


def test_two_passes_over_more_than_an_sm_holds_are_said_but_promise_nothing():
    report = TUNING / "boltzmann_populations.ncu-repz"
    slow, mended = analyze(report)["kernels"]
    assert "make them one" in slow["findings"][0]["advice"]
    assert mended["findings"] == [] and "Healthy" not in mended["verdict"]
    assert "Later passes" in mended["verdict"]
