"""`warpwise analyze` as a user runs it: its advice on the demo, its options and its failures."""

import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[2]
WARPWISE = os.environ.get("WARPWISE", str(ROOT / "build/warpwise"))
DEMO = ROOT / "examples/demo.ncu-repz"
DEFAULT_SECTIONS = ROOT / "tests/data/demo-default-sections.ncu-repz"
TUNING = ROOT / "faults/tuning/reports"
SAMPLES = ROOT.parent / "shared/samples"


def closed(schema):
    """The schema with unknown fields forbidden, so that the output cannot outgrow it."""
    if not isinstance(schema, dict):
        return schema
    strict = {key: closed(value) for key, value in schema.items()}
    if strict.get("type") == "object":
        strict.setdefault("additionalProperties", False)
    return strict


SCHEMA = jsonschema.Draft202012Validator(
    closed(json.loads((ROOT / "docs/schema/analyze.schema.json").read_text()))
)


def run(*arguments, **options):
    command = [WARPWISE, "analyze", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def analyze(*arguments, status=0, **options):
    done = run("--json", *arguments, **options)
    assert done.returncode == status, done.stderr
    result = json.loads(done.stdout)
    SCHEMA.validate(result)
    return result


def page(tmp_path, *launches, name="page.csv"):
    """A raw page of launches, each a kernel's name and the metrics in which it differs."""
    usual = {
        "Grid Size": "(4096, 1, 1)",
        "Block Size": "(256, 1, 1)",
        "CC": "9.0",
        "gpu__time_duration.sum": 1000000,
        "launch__registers_per_thread": 32,
        "launch__shared_mem_per_block_static": 0,
        "launch__shared_mem_per_block_dynamic": 0,
        "sm__throughput.avg.pct_of_peak_sustained_elapsed": 10,
        "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed": 10,
        "l1tex__throughput.avg.pct_of_peak_sustained_elapsed": 10,
    }
    columns = list(usual | {key: 0 for _, own in launches for key in own})
    marks = {"time": "ns", "pct": "%", "bytes": "byte", "shared_mem": "byte/block"}
    units = [next((marks[mark] for mark in marks if mark in key), "") for key in columns]
    rows = [["ID", "Kernel Name", *columns], ["", "", *units]]
    for number, (kernel, own) in enumerate(launches):
        rows.append([number, kernel, *((usual | own).get(key, "n/a") for key in columns)])
    path = tmp_path / name
    path.write_text("".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows))
    return path


def line_of(text):
    lines = (ROOT / "examples/demo.cu").read_text().splitlines()
    return next(number for number, line in enumerate(lines, start=1) if text in line)


def test_demo_names_each_cause_and_its_line():
    blur, transpose, copy = analyze(DEMO)["kernels"]
    found = [(k["findings"][0]["rule"], k["findings"][0]["line"]) for k in (blur, transpose)]
    assert found == [
        ("uncoalesced-global", line_of("sum += in[")),
        ("bank-conflict", line_of("float value = tile[")),
    ]
    assert "`row` follows threadIdx.x" in blur["findings"][0]["advice"]
    assert "`__shared__ float tile[TILE][TILE + 1];`" in transpose["findings"][0]["advice"]
    assert (copy["findings"], copy["limiter"], copy["at_limit"]) == ([], "dram", True)
    assert not blur["at_limit"]


def test_demo_counts_agree_with_arithmetic():
    blur, transpose, _ = analyze(DEMO)["kernels"]
    pixels = 8192 * 8192
    assert blur["metrics"]["global_sectors"] == {"value": 4 * pixels, "origin": "counter"}
    assert transpose["metrics"]["shared_excess_wavefronts"]["value"] == 31 * pixels // 32


def test_text_opens_with_the_actions_and_has_no_colour_in_a_pipe():
    text = run(DEMO).stdout
    assert text.splitlines()[2] == "Do first"
    assert re.match(
        r"  1\. demo\.cu:\d+ +coalesce the loads in blur_rows +saves", text.splitlines()[3]
    )
    assert "at its limit" in text
    assert "\x1b" not in text


def test_default_sections_say_what_they_can_and_how_to_get_the_rest():
    result = analyze(DEFAULT_SECTIONS)
    blur, transpose, copy = result["kernels"]
    assert [k["findings"][0]["rule"] for k in (blur, transpose)] == [
        "uncoalesced-global",
        "bank-conflict",
    ]
    assert {item["origin"] for item in blur["findings"][0]["evidence"]} == {"model"}
    assert "line" not in blur["findings"][0]
    assert blur["assumptions"]
    assert "fp64-in-fp32" in {rule["rule"] for rule in copy["not_checked"]}
    assert "flop_fp32" not in copy["metrics"]
    assert re.fullmatch(
        r"ncu --set full .*--clock-control none .* \./plain", result["next"]["command"]
    )


@pytest.mark.parametrize(
    "name",
    [
        "ncu-csv/gui-export-h800.csv",
        "ncu-text/blackwell-import-mma.txt",
        "ncu-text/blackwell-sm120-moe.txt",
    ],
)
def test_public_kernels_near_a_limit_have_no_major_finding(name):
    if not (SAMPLES / name).exists():
        pytest.skip("the samples are not beside the project")
    (kernel,) = analyze(SAMPLES / name)["kernels"]
    assert kernel["at_limit"]
    assert all(finding["severity"] != "major" for finding in kernel["findings"])


def test_every_captured_report_gives_consistent_findings():
    reports = sorted(ROOT.glob("faults/*/reports/*.ncu-repz"))
    assert len(reports) >= 46
    for report in reports:
        result = analyze(report)
        for kernel in result["kernels"]:
            speedups = [finding["speedup"] for finding in kernel["findings"]]
            assert all(s["low"] <= s["expected"] <= s["high"] for s in speedups), report
            expected = [speedup["expected"] for speedup in speedups]
            assert expected == sorted(expected, reverse=True), report
            assert all(finding["evidence"] for finding in kernel["findings"]), report
            assert all("snippet" in f for f in kernel["findings"] if f["severity"] == "major"), (
                report
            )
        saved_ns = sum(action["saved_ns"] for action in result["actions"])
        assert saved_ns < sum(kernel["total_ns"] for kernel in result["kernels"]), report
        assert not re.search(r"\bnan\b|\binf\b|\(null\)", run("--all", report).stdout), report


def test_a_fault_behind_saturated_dram_gains_nothing():
    (kernel,) = analyze("--launch", 0, TUNING / "plane_distance.ncu-repz")["kernels"]
    (finding,) = kernel["findings"]
    assert (finding["rule"], finding["severity"]) == ("uncoalesced-global", "note")
    assert kernel["at_limit"]


def test_a_second_fault_gains_more_once_the_first_is_mended():
    (kernel,) = analyze("--launch", 0, TUNING / "row_deviation.ncu-repz")["kernels"]
    second = kernel["findings"][1]
    assert second["speedup_after_earlier"] > 1.5 * second["speedup"]["expected"]


def test_a_debug_build_is_the_only_finding_and_the_next_step():
    result = analyze(TUNING / "diffuse_plate-slow.ncu-repz")
    (kernel,) = result["kernels"]
    assert [finding["rule"] for finding in kernel["findings"]] == ["debug-build"]
    assert {rule["needs"] for rule in kernel["not_checked"]} == {"a build without -G"}
    assert "-G" in result["next"]["text"]


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("particle_energy", "give each field an array"),
        ("score_documents", "Give each stretch to a warp"),
        ("transpose_matrix", "shared tile"),
        ("add_matrices", "Let threadIdx.x pick"),
    ],
)
def test_advice_on_coalescing_fits_the_pattern(case, words):
    (kernel,) = analyze("--launch", 0, TUNING / f"{case}.ncu-repz")["kernels"]
    assert words in kernel["findings"][0]["advice"]


def test_a_wgmma_kernel_is_not_told_of_barriers_or_of_its_indices():
    (kernel,) = analyze(ROOT / "tests/data/attention-wgmma.ncu-repz")["kernels"]
    assert "warpwise explain gmma" in kernel["verdict"]
    (finding,) = kernel["findings"]
    assert (finding["rule"], finding["severity"]) == ("uncoalesced-global", "note")
    assert "no change of indices helps" in finding["advice"]


def test_a_thread_with_shared_data_of_its_own_needs_no_register_tile():
    (kernel,) = analyze("--launch", 1, TUNING / "autocorrelate.ncu-repz")["kernels"]
    assert kernel["findings"] == []


def test_a_gain_too_small_for_a_finding_is_not_denied():
    (kernel,) = analyze(TUNING / "swap_axes.ncu-repz")["kernels"]
    assert kernel["findings"] == [] and kernel["at_limit"]
    assert "a little if you widen" in kernel["verdict"] and "Only" not in kernel["verdict"]


def test_a_kernel_with_something_to_gain_is_not_called_healthy():
    (kernel,) = analyze(TUNING / "plain_saxpy.ncu-repz")["kernels"]
    assert [(item["rule"], item["severity"]) for item in kernel["findings"]] == [
        ("narrow-access", "minor")
    ]
    assert "Healthy" not in kernel["verdict"]


def test_explain_knows_the_profilers_names_for_our_metrics():
    command = [WARPWISE, "explain", "--json", "dram__bytes_read.sum"]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert answer["page"]["id"] == "dram_read_bytes"


def test_findings_are_those_of_the_costliest_shape(tmp_path):
    small = {"Grid Size": "(2, 1, 1)", "gpu__time_duration.sum": 400000}
    path = page(tmp_path, ("k(int)", {}), *[("k(int)", small)] * 3)
    (kernel,) = analyze(path, "--gpu", "H200")["kernels"]
    assert (kernel["launches"], kernel["total_ns"], kernel["grid"]) == (4, 2200000, [2, 1, 1])
    assert [shape["launches"] for shape in kernel["shapes"]] == [3, 1]
    assert kernel["findings"][0]["rule"] == "small-grid"
    (picked,) = analyze(path, "--gpu", "H200", "--launch", 0)["kernels"]
    assert (picked["launches"], picked["grid"], picked["findings"]) == (4, [4096, 1, 1], [])


def test_one_grid_with_different_work_is_two_shapes(tmp_path):
    path = page(tmp_path, ("k(int)", {}), ("k(int)", {"gpu__time_duration.sum": 9000000}))
    (kernel,) = analyze(path)["kernels"]
    assert [shape["launch_id"] for shape in kernel["shapes"]] == [1, 0]


def test_the_gpu_table_fills_in_for_missing_attributes(tmp_path):
    path = page(tmp_path, ("k(int)", {"Grid Size": "(2, 1, 1)"}))
    bare = analyze(path)
    assert "sm_count" not in bare["devices"][0]
    assert {"rule": "small-grid", "needs": "the GPU's name (--gpu NAME)"} in bare["kernels"][0][
        "not_checked"
    ]
    named = analyze(path, "--gpu", "H100 PCIe")
    assert (named["devices"][0]["sm_count"], named["devices"][0]["origin"]) == (114, "datasheet")
    assert named["kernels"][0]["metrics"]["theoretical_occupancy"] == {
        "value": 1,
        "origin": "model",
    }


def test_a_named_gpu_never_overrides_the_profile():
    result = analyze(DEMO, "--gpu", "T4")
    assert result["devices"][0]["name"] == "NVIDIA H200"
    assert "is ignored" in result["inputs"][0]["warnings"][0]


def test_one_run_given_twice_counts_once_and_two_runs_add_up(tmp_path):
    assert [kernel["launches"] for kernel in analyze(DEMO, DEMO)["kernels"]] == [1, 1, 1]
    first = page(tmp_path, ("k(int)", {}))
    richer = page(tmp_path, ("k(int)", {"dram__bytes.sum": 4096}), name="richer.csv")
    (merged,) = analyze(first, richer)["kernels"]
    assert (merged["launches"], merged["metrics"]["dram_bytes"]["value"]) == (1, 4096)
    other = page(tmp_path, ("k(int)", {"gpu__time_duration.sum": 500000}), name="other.csv")
    (pooled,) = analyze(first, other)["kernels"]
    assert (pooled["launches"], pooled["total_ns"]) == (2, 1500000)


def test_overloads_stay_apart_and_an_ambiguous_name_is_not_merged(tmp_path):
    overloads = page(tmp_path, ("k(int)", {}), ("k(float)", {}))
    result = analyze(overloads, page(tmp_path, ("k", {}), name="bare.csv"))
    assert len(result["kernels"]) == 3
    assert "not merged" in result["inputs"][1]["warnings"][0]


def test_library_kernels_get_one_action_that_their_caller_can_take(tmp_path):
    busy = {"sm__throughput.avg.pct_of_peak_sustained_elapsed": 88, "CC": "8.0"}
    path = page(tmp_path, ("ampere_sgemm_128x64_nn", busy), ("ampere_sgemm_128x128_tn", busy))
    result = analyze(path, "--gpu", "A100")
    (action,) = result["actions"]
    assert (action["rule"], len(action["kernels"])) == ("tensor-cores-unused", 2)
    assert result["kernels"][0]["library"] == "cuBLAS"
    assert "set_float32_matmul_precision" in result["kernels"][0]["findings"][0]["advice"]


def test_kernel_is_an_unanchored_extended_expression():
    assert [k["name"] for k in analyze(DEMO, "--kernel", "pos|^co")["kernels"]] == [
        "transpose",
        "copy",
    ]


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--kernel", "gemm"], "no-match", "blur_rows"),
        (["--kernel", "scale<("], "usage", "backslash"),
        (["--launch", "7"], "no-match", "no launch 7"),
        (["--launch", "first"], "usage", "whole number"),
        (["--bogus"], "usage", "--help"),
        (["--gpu", "H1000"], "usage", "H100"),
    ],
)
def test_a_bad_option_names_its_cause(arguments, code, words):
    error = analyze(DEMO, *arguments, status=2)["error"]
    assert error["code"] == code
    assert words in error["message"]


def test_output_takes_its_format_from_the_ending_and_spares_the_input(tmp_path):
    assert run(DEMO, "-o", tmp_path / "result.json").stdout == ""
    assert json.loads((tmp_path / "result.json").read_text()) == analyze(DEMO)
    assert run(DEMO, "-o", tmp_path / "result.ncu-rep").returncode == 2
    assert not (tmp_path / "result.ncu-rep").exists()
    path = page(tmp_path, ("k(int)", {}), name="page.txt")
    before = path.read_text()
    assert run(path, "-o", path).returncode == 2
    assert path.read_text() == before


def test_a_kernel_name_cannot_reach_the_terminal_or_the_shell(tmp_path):
    path = page(tmp_path, ("k\a'; touch x; '(int)", {}))
    assert "\a" not in run(path).stdout
    assert "touch x" not in analyze(path)["next"]["command"]


@pytest.mark.parametrize("command", [[], ["analyze"], ["explain"]])
def test_help_has_examples(command):
    done = subprocess.run([WARPWISE, *command, "--help"], capture_output=True, text=True)
    assert done.returncode == 0
    assert "Examples:" in done.stdout


def test_a_finding_in_cuda_source_points_to_fix():
    assert "warpwise fix FILE" in run(ROOT / "examples/demo.ncu-repz").stdout
