"""`warpwise analyze` on code that has no profile."""

import os
import shutil
import subprocess

import pytest
from simulation import US, Process, save
from test_analyze import ROOT, analyze, run

SOURCE = ROOT / "tests/data/launches.cu"
THREADS = 4096 * 4096

pytestmark = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")


def by_name(result):
    return {kernel["name"]: kernel for kernel in result["kernels"]}


def value(kernel, metric):
    assert kernel["metrics"][metric]["origin"] == "model"
    return kernel["metrics"][metric]["value"]


@pytest.fixture(scope="module")
def result():
    return analyze(SOURCE, "--gpu", "H100")


@pytest.fixture(scope="module")
def cubin(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "launches.cubin"
    subprocess.run(["nvcc", "-arch=sm_90", "-lineinfo", "-cubin", SOURCE, "-o", path], check=True)
    return path


def test_finds_the_fault_with_the_launch_in_the_source(result):
    kernel = by_name(result)["by_column"]
    assert (kernel["grid"], kernel["block"]) == ([16, 4096, 1], [256, 1, 1])
    first = kernel["findings"][0]
    assert (first["rule"], first["severity"], first["line"]) == ("uncoalesced-global", "major", 6)
    assert {evidence["origin"] for evidence in first["evidence"]} == {"model"}
    assert value(kernel, "global_load_sectors") == THREADS
    assert value(kernel, "global_store_sectors") == THREADS / 8


def test_a_prediction_is_no_measurement(result):
    assert all("total_ns" not in k and "duration_ns" not in k["metrics"] for k in result["kernels"])
    assert result["actions"][0]["predicted_saved_ns"] > 0
    assert "saved_ns" not in result["actions"][0]


def test_a_clean_kernel_is_at_its_limit(result):
    kernel = by_name(result)["clean_copy"]
    assert (kernel["findings"], kernel["limiter"], kernel["at_limit"]) == ([], "dram", True)
    assert value(kernel, "dram_bytes") == pytest.approx(32 * THREADS, rel=0.02)


def test_an_assumed_launch_is_said_and_gives_nothing_major(result):
    kernel = by_name(result)["never_launched"]
    assert [(f["rule"], f["severity"]) for f in kernel["findings"]] == [
        ("uncoalesced-global", "minor")
    ]
    assert any("assumed" in text and "--arg n=" in text for text in kernel["assumptions"])
    assert "small-grid" in {entry["rule"] for entry in kernel["not_checked"]}


def test_an_open_launch_suits_the_kernel():
    source = SOURCE.with_name("open_launches.cu")
    result = analyze(source, "--gpu", "H100", "--arg", "rows=8192", "--arg", "length=5000")
    kernels = by_name(result)
    assert kernels["grouped"]["block"] == [256, 1, 1]
    assert "At its limit" not in kernels["grouped"]["verdict"]
    assert kernels["volume"]["grid"] == [THREADS // 256, 1, 1]
    assert kernels["striding_sum"]["grid"] == [1024, 1, 1]
    assert value(kernels["striding_sum"], "dram_read_bytes") == pytest.approx(16 * THREADS, 0.05)
    assert kernels["warp_rows"]["grid"] == [8192 // 8, 1, 1]
    assert kernels["stacked_rows"]["grid"] == [8192 // 8, 1, 1]
    assert kernels["stacked_rows"]["block"] == [32, 8, 1]
    assert kernels["tunable"]["grid"] == [(1 << 22) // 256, 1, 1]
    assert any("pitch=5120" in text for text in kernels["pitched"]["assumptions"])
    assert any("assertion" in text for text in kernels["asserting"]["assumptions"])
    for name in ("asserting", "thread_rows"):
        assert kernels[name]["limiter"] == "unknown"
        assert "predicted_ns" not in kernels[name]["metrics"]
    assert result["kernels"][0]["name"] == "thread_rows"
    assert [f["rule"] for f in result["kernels"][0]["findings"]] == ["uncoalesced-global"]


def test_the_grid_follows_a_given_block_through_nested_headers(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "all.cuh").write_text('#pragma once\n#include "inner/fill.cuh"\n')
    (tmp_path / "inner/fill.cuh").write_text(
        '#include "../all.cuh"\n'
        "__global__ void fill(float *p, int n) {\n"
        "p[(blockIdx.x * blockDim.x + threadIdx.x) % n] = 0; }\n"
    )
    (tmp_path / "app.cu").write_text(
        '#include "all.cuh"\n'
        "void run(float *p, int n) { int block = 256; fill<<<n / block, block>>>(p, n); }\n"
    )
    kernel = analyze(tmp_path / "app.cu", "--arg", "n=4096", "--block", "64")["kernels"][0]
    assert (kernel["grid"], kernel["block"]) == ([64, 1, 1], [64, 1, 1])


def test_data_is_not_guessed(result):
    gather, histogram = by_name(result)["gather"], by_name(result)["histogram"]
    assert (gather["findings"], gather["limiter"]) == ([], "unknown")
    assert not {"global_load_sectors", "dram_bytes", "predicted_ns"} & set(gather["metrics"])
    assert histogram["findings"][0]["rule"] == "atomic-contention"
    assert "speedup" not in histogram["findings"][0]


def test_a_named_argument_moves_the_grid():
    kernel = analyze(SOURCE, "--gpu", "T4", "--kernel", "clean", "--arg", "n=1000")["kernels"][0]
    assert kernel["grid"] == [4, 1, 1]
    assert value(kernel, "global_load_sectors") == 500


def test_flags_give_the_launch_of_a_binary(cubin):
    flags = ["--kernel", "never", "--grid", "4096", "--block", "256", "--arg", "2=1<<20"]
    kernel = analyze(cubin, *flags)["kernels"][0]
    assert kernel["findings"][0]["severity"] == "major"
    assert any("GPU is assumed" in text for text in kernel["assumptions"])
    text = run(cubin, *flags).stdout
    assert "predicted" in text and "gains about" in text and "nan" not in text


def test_ptx_alone_needs_no_tools(tmp_path):
    ptx = tmp_path / "launches.ptx"
    subprocess.run(["nvcc", "-arch=sm_90", "-lineinfo", "-ptx", SOURCE, "-o", ptx], check=True)
    flags = ["--kernel", "by_column", "--grid", "16,4096", "--block", "256", "--arg", "2=4096"]
    kernel = analyze(ptx, *flags, env={**os.environ, "WARPWISE_PTXAS": "/none"})["kernels"][0]
    assert [(f["rule"], f["line"]) for f in kernel["findings"]] == [("uncoalesced-global", 6)]
    assert any("ptxas" in entry["needs"] for entry in kernel["not_checked"])


def test_a_log_gives_spills_and_occupancy():
    log = (
        "ptxas info    : Compiling entry function '_Z1kv' for 'sm_90'\n"
        "ptxas info    : Function properties for _Z1kv\n"
        "    96 bytes stack frame, 96 bytes spill stores, 96 bytes spill loads\n"
        "ptxas info    : Used 128 registers\n"
    )
    kernel = analyze("-", "--block", "128", input=log)["kernels"][0]
    assert [f["rule"] for f in kernel["findings"]] == ["register-spill"]
    assert kernel["metrics"]["theoretical_occupancy"]["value"] == 0.25
    assert "one more block fits at 96" in kernel["verdict"]


@pytest.mark.parametrize(
    "flags",
    [
        ("--grid", "0"),
        ("--grid", "1,2,3,4"),
        ("--grid", "1.5"),
        ("--block", "64,64"),
        ("--shared", "-1"),
        ("--arg", "n"),
        ("--arg", "n=many"),
        ("--arg", "n=1"),
        ("--arg", "9=1"),
    ],
)
def test_wrong_launch_flags(cubin, flags):
    assert flags[0] in analyze(cubin, *flags, status=2)["error"]["message"]


def test_a_trace_takes_its_source_or_says_what_it_lacks(tmp_path):
    process = Process()
    for _ in range(5):
        process.launch("_Z14never_launchedPKfPfi", 200 * US, blocks=THREADS // 256, shared=0)
    folder = save(tmp_path / "run", process)
    assert "code=[sm_" in analyze(folder)["next"]["text"]
    kernel = by_name(analyze(folder, SOURCE, "--arg", f"n={THREADS}"))["never_launched"]
    assert (kernel["total_ns"], kernel["findings"][0]["line"]) == (1000 * US, 19)
    assert kernel["metrics"]["duration_ns"]["origin"] == "trace"
    assert ", ~" in run(folder, SOURCE, "--arg", f"n={THREADS}").stdout
    assert value(kernel, "dram_bytes") == pytest.approx(36 * THREADS, rel=0.02)


def test_declared_registers_cost_no_memory():
    ptx = """.version 8.0\n.target sm_90\n.address_size 64
    .entry k(.param .u64 a) { .reg .b32 %r<2000000000>; .reg .b64 %d;
    ld.param.u64 %d, [a]; mov.u32 %r1999999999, %tid.x; st.global.u32 [%d], %r1999999999; ret; }"""
    result = analyze("-", input=ptx, env={**os.environ, "WARPWISE_PTXAS": "/none"}, timeout=10)
    assert [kernel["name"] for kernel in result["kernels"]] == ["k"]


def test_only_a_matrix_product_of_bytes_is_sent_to_the_tensor_cores():
    launch = ["--grid", "64,256", "--block", "32,8", "--arg", "3=2048", "--arg", "4=512"]
    kernels = by_name(analyze(ROOT / "tests/data/byte_loops.cu", "--gpu", "H100", *launch))
    sent = [
        name
        for name, kernel in kernels.items()
        if "tensor-cores-unused" in [finding["rule"] for finding in kernel["findings"]]
    ]
    assert len(kernels) == 6 and sent == ["product"]
