"""`warpwise lab` with its real runner, on the stand-in runtime of tests/tools/lab."""

import csv
import fcntl
import json
import re
import secrets
import shutil
import subprocess
from pathlib import Path

import pytest
from lab_support import SCHEMA, STAND_INS, Lab, variants
from test_gpu_command import H100, H100_NAME, ROOT, build_driver

CHEATS = ROOT / "tests/data/lab/cheats"

CASES = """
[problem]
sizes = n, factor=0.5
flops = 2 * n
bytes = 12 * n
tolerance = 1e-6
baseline = library, copy
[buffers]
x = in float[n] normal(0, 1)
y = inout float[n] uniform(1, 2)
[cases]
odd: n=2 * random(1, 400) + 1
large: n=1000, headline
"""
REFERENCE = """
void reference(const float *x, double *y, int n, double factor) {
    for (int i = 0; i < n; i++) y[i] += factor * x[i];
}
"""
# The stand-in's clock gives each launch a microsecond.
VARIANT = """
#include "lab.cuh"
#include "pace.cuh"
__global__ void axpy(const float *x, float *y, int n, float factor) {
    for (int i = 0; i < n; i++) y[i] += factor * x[i];
    __nanosleep(PACE);
}
void run(const float *x, float *y, int n, float factor, cudaStream_t stream) {
    for (int i = 0; i < LAUNCHES; i++) axpy<<<1, 1, 0, stream>>>(x, y, i ? 0 : n, factor);
}
"""
AXPY = {
    "cases.ini": CASES,
    "reference.cpp": REFERENCE,
    "cuda/pace.cuh": "#define PACE 1000\n",
    "cuda/naive.cu": "#define LAUNCHES 4" + VARIANT,
    "cuda/library.cu": "// nvcc-flags: -DLAUNCHES=1" + VARIANT,
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = build_driver(tmp_path_factory.mktemp("lab"))
    subprocess.run(
        ["g++", "-std=c++17", "-O1", "-shared", "-fPIC", "-x", "c++", STAND_INS / "runtime.cu"]
        + ["-Wl,-soname,libcupti.so.13", "-o", folder / "libcupti.so.13"],
        check=True,
    )
    return Lab(
        folder,
        STAND_IN=folder,
        LD_LIBRARY_PATH=folder,
        WARPWISE_NVCC=STAND_INS / "nvcc",
        FAKE_GPUS=H100,
        WARPWISE_COMMIT="abc123",
    )


@pytest.fixture
def axpy(lab):
    shutil.rmtree(lab.folder / "ax py", ignore_errors=True)
    return lab.write("ax py", AXPY)


@pytest.fixture
def ncu(lab):
    """Runs the program, and hands back the file REPORT, or else the demo, as its report."""
    ncu = lab.folder / "ncu"
    ncu.write_text(
        '#!/bin/sh\n[ "$1" = --query-metrics ] && exit\n'
        'while [ "$1" != full ]; do [ "$1" = --export ] && report=$2; shift; done; shift\n'
        f'"$@" && cp "${{REPORT:-{ROOT}/examples/demo.ncu-repz}}" "$report"\n'
    )
    ncu.chmod(0o755)
    return ncu


def timings(document):
    return {row["variant"]: row for row in document["results"]}


def test_every_known_way_to_pass_wrongly_fails(lab):
    shutil.copytree(CHEATS, lab.folder / "cheats")
    found = variants(lab.json("test", "cheats", "--timeout", 5, status=1))
    assert len(found) > 15
    for file in (CHEATS / "cuda").glob("*.cu"):
        verdict, words = re.match(r"// Expect (\w+): ?(.*)", file.read_text()).groups()
        assert found[file.stem]["verdict"] == verdict, found[file.stem]
        assert words in found[file.stem].get("reason", ""), found[file.stem]
    assert found["honest"]["passed_cases"] == 3
    assert (found["one_shape"]["passed_cases"], found["one_shape"]["case"]) == (2, "odd")

    # What is right on the timed case and wrong elsewhere is not timed.
    bench = lab.json("bench", "cheats", "--variant", "honest|one_shape|faults", status=1)
    assert set(timings(bench)) == {"honest", "copy"}
    # To decline every case is not to pass.
    assert (
        "needs another GPU" in lab.run("test", "cheats", "--variant", "declines", status=1).stdout
    )


def test_bench_times_from_the_first_kernel_to_the_last(lab, axpy):
    document = lab.json("bench", axpy)
    rows = timings(document)
    assert list(rows) == ["naive", "library", "copy"]
    assert [row["median_ns"] for row in rows.values()] == [8000, 2000, 1000]
    assert [row["baseline"] for row in rows.values()] == [False, True, True]
    naive = rows["naive"]
    assert naive["headline"] and naive["operations"] == 4
    assert naive["baseline_ratio"] == 0.25 and naive["baseline_ratios"]["copy"] == 0.125
    assert rows["library"]["speedup"] == 4
    assert (naive["bytes_per_s"], naive["flop_per_s"]) == (1.5e9, 2.5e8)
    peak = document["folders"][0]["peak_bytes_per_s"]["value"]
    assert naive["roofline_share"] == pytest.approx(1.5e9 / peak, rel=1e-3)
    assert document["run"]["timer"] == "cupti"
    assert re.search(r"naive +8 us .* 1\.00x .* 25\.0% +12\.5%", lab.run("bench", axpy).stdout)


def test_a_variant_is_timed_though_it_declines_another_case(lab, axpy):
    picky = VARIANT.replace("stream) {", 'stream) { if (n % 2) lab::unsupported("odd");')
    (axpy / "cuda/even.cu").write_text("#define LAUNCHES 1" + picky)
    document = lab.json("bench", axpy)
    assert variants(document)["even"]["declined_cases"] == 1
    assert timings(document)["even"]["median_ns"] == 2000


def test_times_may_be_fractions(lab, axpy):
    document = lab.json("bench", axpy, "--budget", "0.003", "--timeout", "59.5")
    assert timings(document)["naive"]["repeats"] == 3


def test_the_cost_of_tracing_each_block_stays_out(lab, axpy):
    many = VARIANT.replace("<<<1, 1", "<<<500, 1").replace(
        "i = 0; i < n", "i = blockIdx.x * n; i < n"
    )
    (axpy / "cuda/many.cu").write_text("#define LAUNCHES 1" + many.replace("PACE", "0"))
    assert timings(lab.json("bench", axpy))["many"]["median_ns"] == 1000


def test_events_stand_in_for_cupti_with_a_warning(lab, axpy):
    document = lab.json("bench", axpy, STAND_IN_NO_CUPTI=1)
    assert document["run"]["timer"] == "events" and "CUPTI" in document["warnings"][0]
    assert timings(document)["naive"]["median_ns"] == pytest.approx(8000, rel=0.01)


def test_results_are_kept_with_the_machine_and_the_commit(lab, axpy):
    lab.run("bench", axpy)
    whole = (axpy / "results/bench.json").read_text()
    SCHEMA.validate(json.loads(whole))
    assert str(lab.folder) not in whole
    rows = list(csv.DictReader((axpy / "results/bench.csv").open()))
    assert [(row["gpu"], row["commit"]) for row in rows] == 3 * [(H100_NAME, "abc123")]

    lab.run("bench", axpy, "--variant", "library")
    assert (axpy / "results/bench.json").read_text() == whole
    assert (axpy / "results/bench-partial.json").exists()
    assert len(list(csv.DictReader((axpy / "results/history.csv").open()))) == 5


def test_only_what_changed_is_compiled(lab, axpy):
    def compiled():
        return {
            name for name, item in variants(lab.json("build", axpy)).items() if item["compiled"]
        }

    compiled()
    (axpy / "cuda/naive.cu").touch()
    assert compiled() == set()
    (axpy / "cuda/fast.cu").write_text("#define LAUNCHES 2" + VARIANT)
    assert compiled() == {"fast"}
    (axpy / "cuda/pace.cuh").write_text("#define PACE 3000\n")
    assert timings(lab.json("bench", axpy))["fast"]["median_ns"] == 8000


def test_every_file_gets_the_folders_own_header(lab, axpy):
    files = {
        "cuda/lab.cuh": "constexpr int OWN = 1;\n",
        "cutlass/other.cu": '#include "cuda/lab.cuh"\n'
        "void run(void *, void *, int, int = OWN) {}\n",
        "reference.cpp": '#include "lab.cuh"\nstatic_assert(OWN);' + REFERENCE,
    }
    document = lab.json("build", lab.write("ax py", files), "--variant", "other")
    assert variants(document)["other"]["compiled"]
    assert document["folders"][0]["reference"]["compiled"]


def test_the_seed_repeats_sizes_and_inputs(lab, axpy):
    def drawn(*words):
        document = lab.json("test", axpy, *words)
        return document["folders"][0]["cases"][0]["sizes"], variants(document)["naive"]["error"]

    assert drawn("--seed", 1) == drawn("--seed", 1) != drawn("--seed", 2)
    alone, among = (
        lab.json("test", axpy, "--seed", 1, *more) for more in (["--case", "large"], [])
    )
    assert alone["results"][-1] == among["results"][-1]
    assert len({str(drawn()) for _ in range(4)}) > 1


def test_a_variant_that_does_not_compile_leaves_the_others(lab, axpy):
    (axpy / "cuda/typo.cu").write_text("void run() { nonsense; }")
    (axpy / "cuda/swapped.cu").write_text("void run(int n, float *y, const float *x, float) {}")
    found = variants(lab.json("test", "ax py", status=1))
    assert found["naive"]["verdict"] == "passed"
    assert "ax py/cuda/typo.cu:1" in found["typo"]["reason"]
    assert "void run(const float *x, float *y, NUMBER n" in found["swapped"]["reason"]
    assert "parameter 1 is not `const float *x`" in found["swapped"]["reason"]


def test_the_parameter_that_is_wrong_is_named(lab, axpy):
    wrong = {
        "void run(float *, const float *, int, float) {}": "parameter 2 is not `float *y`",
        "void run(float *, float *, int) {}": "parameter 4 is not `NUMBER factor`",
        "void run(float *, float *, int, float, cudaStream_t, int) {}": "too many parameters",
        "void other() {}": "compile: cases.ini asks it to define void run(",
        "void run(float *, float *, char, float) {}": "type cannot hold the size 1000",
    }
    lab.write("ax py", {f"cuda/wrong{i}.cu": text for i, text in enumerate(wrong)})
    found = variants(lab.json("test", axpy, "--variant", "wrong", "--case", "large", status=1))
    for i, words in enumerate(wrong.values()):
        assert words in found[f"wrong{i}"]["reason"]


def test_a_missing_header_says_where_to_name_its_folder(lab, axpy):
    files = {
        "cases.ini": CASES.replace("[buffers]", "include = $NOPE/inc, $STAND_IN\n[buffers]"),
        "cutlass/lacks.cu": "#include <cutlass/absent.h>\n",
        "cuda/lacks.cu": "#include <absent.h>\n",
    }
    document = lab.json("build", lab.write("ax py", files), "--variant", "lacks", status=1)
    assert "Set CUTLASS_PATH" in variants(document)["cutlass/lacks"]["reason"]
    assert "with -I, or with `include`" in variants(document)["lacks"]["reason"]
    (warning,) = document["warnings"]
    assert "$NOPE/inc is left out, since NOPE is not set" in warning


def test_a_broken_reference_passes_nothing(lab, axpy):
    (axpy / "reference.cpp").write_text(REFERENCE.replace("factor * x[i]", "0.0 / 0.0"))
    document = lab.json("test", axpy, status=1)
    assert "y[0] unwritten or NaN" in document["folders"][0]["reference"]["reason"]
    assert document["results"] == []


def test_a_case_beyond_the_memory_is_left_out(lab, axpy):
    (axpy / "cases.ini").write_text(CASES + "huge: n=1e9\n")
    done = lab.run("test", axpy)
    assert "too little free memory" in done.stdout and "2 cases" in done.stdout


def test_the_sanitizer_blames_the_variant_that_it_finds_at_fault(lab, axpy):
    (axpy / "cuda/sound.cu").write_text("#define LAUNCHES 2" + VARIANT)
    sanitizer = lab.folder / "sanitizer"
    # It runs the program, and finds a race whenever the plan has the first variant.
    sanitizer.write_text(
        '#!/bin/sh\ntool=$2; shift 10; "$@" || exit\n'
        '[ "$tool" = racecheck ] && grep -q "^variant 0 " "$3" || exit 0\n'
        'echo "========= Race reported between Write access at axpy in naive.cu:5"; exit 9\n'
    )
    sanitizer.chmod(0o755)
    found = variants(
        lab.json("test", axpy, "--sanitize", status=1, WARPWISE_COMPUTE_SANITIZER=sanitizer)
    )
    assert (found["naive"]["verdict"], found["naive"]["sanitizer"]) == ("wrong", "racecheck")
    assert "naive.cu:5" in found["naive"]["reason"]
    assert (found["sound"]["verdict"], found["sound"]["sanitizer"]) == ("passed", "clean")
    assert "sanitizer" not in found["library"]
    missing = lab.json("test", axpy, "--sanitize", status=3, WARPWISE_COMPUTE_SANITIZER="/none")
    assert "compute-sanitizer" in missing["error"]["message"]


def test_profile_keeps_a_report_and_diagnoses_it(lab, axpy, ncu):
    rows = lab.json("profile", axpy, WARPWISE_NCU=ncu)["diagnoses"]
    assert [(row["variant"], row["case"]) for row in rows] == [
        ("naive", "large"),
        ("library", "large"),
    ]
    assert (axpy / rows[0]["report"]).exists()
    assert rows[0]["kernels"][0]["findings"][0]["rule"] == "uncoalesced-global"

    # A profile of one variant leaves those of the others, and the report diagnoses them anew.
    lab.run("profile", axpy, "--variant", "library", WARPWISE_NCU=ncu)
    stored = axpy / "results/profile.json"
    stored.write_text(stored.read_text().replace("uncoalesced-global", "outdated"))
    lab.run("report", axpy)
    assert [row["kernels"] for row in json.loads(stored.read_text())["diagnoses"]] == [
        row["kernels"] for row in rows
    ]
    assert "uncoalesced-global" in (axpy / "README.md").read_text()


@pytest.mark.parametrize(("launches", "cell"), [(3, "3.0x"), (8, "8.0x or more")])
def test_traffic_is_that_of_all_launches_over_the_least(lab, axpy, ncu, launches, cell):
    report = lab.folder / "passes.csv"
    report.write_text(
        '"ID","Kernel Name","gpu__time_duration.sum",'
        '"dram__bytes_read.sum","dram__bytes_write.sum"\n'
        '"","","ns","byte","byte"\n'
        + "".join(f'"{i}","pass{i % 2}","1000","8000","4000"\n' for i in range(launches))
    )
    words = ("profile", axpy, "--variant", "naive")
    assert f"  {cell}  " in lab.run(*words, WARPWISE_NCU=ncu, REPORT=report).stdout
    stored = axpy / "results/profile.json"
    document = json.loads(stored.read_text())
    SCHEMA.validate(document)
    figures = [document["diagnoses"][0].pop(k) for k in ("dram_bytes", "least_bytes", "cut_off")]
    assert figures == [12000 * launches, 12000, launches == 8]

    # A profile that was stored without them gets them, for the case as it was then.
    stored.write_text(json.dumps(document))
    (axpy / "cases.ini").write_text(CASES.replace("12 * n", "24 * n"))
    lab.run("report", axpy)
    text = (axpy / "README.md").read_text()
    assert text.count(f"| {cell} |") == 1 and "Traffic is the DRAM bytes" in text


def test_the_report_has_the_timings_and_knows_when_they_are_old(lab, axpy):
    lab.run("bench", axpy)
    (axpy / "cuda/naive.cu").write_text("// A comment.\n" + AXPY["cuda/naive.cu"])
    assert lab.json("report", axpy)["reports"][0]["stale"] == []
    text = (axpy / "README.md").read_text()
    assert "| `naive` | 8 us |" in text and H100_NAME in text
    assert re.search(r"on `\d{4}-\d\d-\d\d`, at commit `abc123`", text)
    (axpy / "cuda/pace.cuh").write_text("#define PACE 2000\n")
    assert lab.json("report", axpy)["reports"][0]["stale"] == ["naive", "library"]
    assert "Changed or new since then: `naive`" in (axpy / "README.md").read_text()


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("reference.cpp", "+=", "-="), ("cases.ini", "1e-6", "1e-9"), ("cuda/lab.cuh", "32", "16")],
)
def test_a_pass_is_void_once_what_bears_on_all_variants_changes(lab, axpy, file, old, new):
    shutil.copy(ROOT / "data/lab/lab.cuh", axpy / "cuda")
    lab.run("bench", axpy)
    assert lab.json("report", axpy)["reports"][0]["stale"] == []
    assert "| passed |" in (axpy / "README.md").read_text()
    (axpy / file).write_text((axpy / file).read_text().replace(old, new))
    assert lab.json("report", axpy)["reports"][0]["stale"] == [file]
    text = (axpy / "README.md").read_text()
    assert "| passed |" not in text and f"since then: `{file}`" in text

    # Results that were stored without a hash are not stale for that.
    stored = axpy / "results/bench.json"
    document = json.loads(stored.read_text())
    (folder,) = document["folders"]
    del folder["cases_hash"], folder["header_hash"], folder["reference"]["source_hash"]
    stored.write_text(json.dumps(document))
    assert lab.json("report", axpy)["reports"][0]["stale"] == []


def test_the_report_names_a_variant_that_was_removed(lab, axpy, ncu):
    lab.run("bench", axpy)
    lab.run("profile", axpy, WARPWISE_NCU=ncu)
    (axpy / "cuda/naive.cu").unlink()
    assert lab.json("report", axpy)["reports"][0]["removed"] == ["naive"]
    assert (axpy / "README.md").read_text().count("Removed since then: `naive`.") == 2


def test_code_that_this_gpu_cannot_run_is_refused(lab, axpy):
    assert (
        "cannot run code for sm_120" in lab.run("test", axpy, "--arch", "sm_120", status=2).stderr
    )


def test_python_variants_are_unsupported_without_pytorch(lab, axpy):
    lab.write("ax py", {"triton/naive.py": "def run(): pass\n"})
    found = variants(lab.json("test", axpy, WARPWISE_PYTHON="/bin/false"))
    assert found["naive"]["verdict"] == "passed"
    assert found["triton/naive"]["verdict"] == "unsupported"
    (axpy / "reference.cpp").rename(axpy / "reference.py")
    failure = lab.json("test", axpy, status=3, WARPWISE_PYTHON="/bin/false")
    assert "no PyTorch" in failure["error"]["message"]


@pytest.mark.parametrize("command", ["lab test", "lab bench", "lab profile", "gpu --measure"])
def test_work_on_the_gpu_waits_for_its_turn(lab, axpy, ncu, command):
    uuid = secrets.token_hex(8)
    lock = Path(f"/tmp/warpwise-gpu-{uuid.encode().hex()}.lock")  # as `try` names it
    variables = {"FAKE_UUID": uuid, "WARPWISE_NCU": ncu, "XDG_STATE_HOME": axpy / "state"}
    words = command.split() + ([axpy] if "lab" in command else [])
    with lock.open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        assert "Waiting" not in lab.run("build", axpy, **variables).stderr
        waiting = lab.start(*words, **variables)
        has_told = any(line.startswith("Waiting for another") for line in waiting.stderr)
        has_begun = (axpy / "results").exists() or (axpy / "state").exists()
        lock.unlink()
    waiting.communicate(timeout=60)
    assert has_told and not has_begun and waiting.returncode == 0
