"""`warpwise lab` on a machine with no GPU: new folders, their files' faults, and the write-up."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from lab_support import Lab, variants
from test_gpu_command import ROOT

needs_nvcc = pytest.mark.skipif(
    not shutil.which("nvcc") or bool(os.environ.get("WARPWISE_SANITIZED")),
    reason="needs nvcc, and is too slow to run twice",
)
KERNELS = sorted(path.parent.name for path in (ROOT / "kernels").glob("*/cases.ini"))


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    lab.run("new", "sum")
    return lab


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def prose(text):
    return re.sub(rb"(<!-- lab:\w+ -->).*?(<!-- /lab:\w+ -->)", rb"\1\2", text, flags=re.S)


@needs_nvcc
def test_with_no_gpu_all_is_compiled_and_diagnosed_and_nothing_passes(lab):
    replace(lab.folder / "sum/cuda/naive.cu", "a[i] + b[i]", "a[i * 32] + b[i]")
    # A size that no kernel takes.
    replace(lab.folder / "sum/cases.ini", "sizes = n", "sizes = n, spare=1")
    for file in ("reference.cu", "cuda/naive.cu"):
        replace(lab.folder / "sum" / file, "n, cudaStream_t", "n, int, cudaStream_t")
    document = lab.json("test", "sum", "--gpu", "T4", status=3)
    assert not document["ran"] and document["results"] == []
    assert document["run"]["arch"] == "sm_75" and "Nothing ran" in document["error"]["message"]
    assert variants(document)["naive"]["compiled"]
    assert "T4" in document["diagnoses"][0]["gpu"]
    finding = document["diagnoses"][0]["kernels"][0]["findings"][0]
    assert (finding["rule"], finding["file"]) == ("uncoalesced-global", "cuda/naive.cu")
    assert finding["severity"] == "major", "which it is only where the launch is known"
    assert not (lab.folder / "sum/results").exists()


@needs_nvcc
def test_the_reference_kernels_with_newer_instructions_build_without_them(lab):
    """tests/gpu builds every variant for every architecture."""
    document = lab.json(
        "build", ROOT / "kernels/softmax", "--variant", "cluster", "--arch", "sm_75"
    )
    assert variants(document)["cluster"]["compiled"]


@pytest.mark.parametrize("name", KERNELS)
def test_the_write_up_of_each_reference_kernel_is_whole_and_current(lab, name):
    shutil.copytree(ROOT / "kernels", lab.folder / "kernels")
    (report,) = lab.json("report", name)["reports"]
    assert (report["missing"], report["empty"], report["changed"]) == ([], [], False)


@pytest.mark.parametrize(
    ("template", "file"),
    [("torch", "reference.py"), ("extension", "ext.cpp"), ("triton", "triton/blocked.py")]
    + [("cutlass", "cutlass/arrays.cu")],
)
def test_templates(lab, template, file):
    assert f"a/b/{file}" in lab.json("new", "a/b/", "--template", template)["files"]
    assert "| `naive` |" in (lab.folder / "a/b/README.md").read_text()


def test_new_overwrites_nothing(lab):
    (lab.folder / "mine").mkdir()
    (lab.folder / "mine/README.md").write_text("Mine.")
    assert "mine/README.md is there" in lab.run("new", "mine", status=2).stderr
    assert [path.read_text() for path in (lab.folder / "mine").iterdir()] == ["Mine."]


@pytest.mark.parametrize("mine", ["", "build/\n*.o", "*.o\r\nresults/*.ncu-rep\r\n"])
def test_new_adds_to_a_gitignore(lab, mine):
    ignored = lab.write("mine", {".gitignore": mine}) / ".gitignore"
    lab.run("new", "mine")
    text = ignored.read_bytes().decode()
    assert text.startswith(mine) and set(mine.splitlines()) <= set(text.splitlines())
    assert text.splitlines().count("results/*.ncu-rep") == 1


def test_the_next_step_takes_no_name_for_a_flag(lab):
    assert "Next: warpwise lab test ./-x\n" in lab.run("new", "--", "-x").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "needs one of new"),
        (["new"], "takes one name"),
        (["new", "x", "--template", "rust"], "no template 'rust'"),
        (["new", "a$b"], "dollar sign"),
        (["test", "absent"], "no such kernel folder"),
        (["test", "sum/cuda"], "no cases.ini"),
        (["test", "sum", "--variant", "fast"], "matches none of: naive"),
        (["test", "sum", "--case", "("], "no regular expression"),
        (["bench", "sum", "--case", "tiny"], "marked `bench`"),
        (["bench", "sum", "--sanitize"], "goes with `lab test`"),
        (["test", "sum", "--seed", "x"], "whole number"),
        (["bench", "sum", "--budget", "0"], "above 0"),
        (["test", "sum", "--timeout", "nan"], "above 0"),
    ],
)
def test_wrong_usage(lab, words, message):
    assert message in lab.json(*words, status=2)["error"]["message"]


def test_an_interrupted_build_keeps_what_it_has_finished(lab):
    # It interrupts the lab while it is at the reference, once the variant's nvcc is gone.
    nvcc = lab.folder / "nvcc"
    nvcc.write_text(
        '#!/bin/sh\n[ "$1" = -o ] || exit\n'
        'if [ "$STOPS" ] && grep -q reference.cu "$6"; then\n'
        '  until [ -s ended ] && ! kill -0 "$(cat ended)"; do sleep 0.05; done\n'
        '  touch "$2"; kill $PPID; exec sleep 60\n'
        'fi\necho "unit: $PWD/sum/cases.ini" > "$5"; touch "$2"; echo $$ > ended\n'
    )
    nvcc.chmod(0o755)
    lab.run("build", "sum", status=-signal.SIGTERM, WARPWISE_NVCC=nvcc, STOPS=1)
    document = lab.json("build", "sum", WARPWISE_NVCC=nvcc)
    assert not variants(document)["naive"]["compiled"]
    assert document["folders"][0]["reference"]["compiled"]


def test_without_pytorch_a_build_says_so_and_checks_the_syntax(lab):
    python = lab.folder / "python"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "$@"\n')
    python.chmod(0o755)
    tools = {"WARPWISE_PYTHON": python, "WARPWISE_NVCC": "/bin/false"}
    folder = lab.folder / "bound"
    lab.run("new", folder, "--template", "extension")
    document = lab.json("build", "bound", status=3, **tools)
    assert re.match("Nothing of bound can be built.* no PyTorch", document["error"]["message"])
    assert re.match("bound/reference.py cannot run.* no PyTorch", document["warnings"][0])

    lab.write("bound", {"python/typo.py": "\ndef run(:\n", "reference.py": "return 1\n"})
    document = lab.json("build", "bound", status=1, **tools)
    assert "bound/python/typo.py:2: SyntaxError" in variants(document)["typo"]["reason"]
    assert "reference.py:1: SyntaxError" in document["folders"][0]["reference"]["reason"]


def test_a_variant_that_is_named_after_a_module_does_not_shadow_it(lab):
    names = ("torch", "triton", "numpy")
    site = lab.write("site", {f"{name}.py": "IS_REAL = True" for name in names})
    folder = lab.write("python", {f"{name}.py": f"from {name} import IS_REAL" for name in names})
    load = "import lab_python, sys; print(*(lab_python.load_file(p).IS_REAL for p in sys.argv[1:]))"
    printed = subprocess.check_output(
        [sys.executable, "-BSc", load, *folder.iterdir()],
        cwd=ROOT / "data/lab/runner",
        env=os.environ | {"PYTHONPATH": str(site)},
    )
    assert printed == b"True True True\n"


def test_no_nvcc(lab):
    assert "nvcc" in lab.json("test", "sum", status=3, WARPWISE_NVCC="/none")["error"]["message"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("flops = n", "flop = n", r":5: \[problem\] has no key 'flop'"),
        ("12 * n", "12 * m", ":6: .* m is no size"),
        ("12 * n", "12 n", "an operator should stand before 'n'"),
        ("12 * n", "12 * (n", r"ends where '\)' should follow"),
        ("12 * n", "1 / (n - n)", "not a finite number"),
        ("12 * n", 1000 * "(" + "n" + 1000 * ")", "nested too deeply"),
        ("tolerance = 1e-6", "", "no tolerance"),
        ("tolerance = 1e-6", "tolerance = 1", "zeros would pass"),
        ("out float[n]", "out float[n / 2]", "case one, c has a length of 0.5"),
        ("out float[n]", "out float[n, 1e30]", "what a GPU can hold"),
        ("out float[n]", "out real[n]", "The types are float"),
        ("c = out float[n]", "", "without an output"),
        ("b = in float[n] uniform(-1, 1)", "b = in float[n]", "b needs one of uniform"),
        ("b = in float[n] uniform(-1, 1)", "b = in int8[n] integers(0, 200)", "cannot hold 200"),
        ("tiny: n=7", "tiny: bench", "gives n no value"),
        ("tiny: n=7", "one: n=7", "one is in line 22 already"),
        ("tiny: n=7", "tiny: n=7, fast", "'fast' is not"),
        ("[cases]", "[shapes]", r"\[shapes\] is none of"),
    ],
)
def test_faults_of_the_cases_are_placed_and_named(lab, old, new, message):
    replace(lab.folder / "sum/cases.ini", old, new)
    assert re.search(f"sum/cases.ini.*{message}", lab.run("test", "sum", status=2).stderr)


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("2 + 3 * 4 - 10 / 5 - 1", "11"),
        ("-2^2 + 2^3^2", "508"),
        ("n > 1 ? ceil(7 / 2) : 0", "4"),
        ("min(3, n) + max(1.5e1, 2) + 17 % 5 + (1 <= 1) + (2 != 2)", "21"),
        ("log2(sqrt(256)) * abs(floor(-.5))", "4"),
    ],
)
def test_formulas(lab, formula, value):
    replace(lab.folder / "sum/cases.ini", "flops = n", f"flops = {formula}")
    lab.run("report", "sum")
    assert f": {value} in `medium`" in (lab.folder / "sum/README.md").read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [("\n", " \t\r\n"), ("\n", "\r"), (" = ", "\xa0=\t"), ("flops = n", 'FLOPS: "n"')],
)
def test_other_spellings_of_the_cases_read_the_same(lab, old, new):
    cases = lab.folder / "sum/cases.ini"
    cases.write_bytes(cases.read_text().replace(old, new).encode("utf-8-sig"))
    assert not lab.json("report", "sum")["reports"][0]["changed"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("peak = fp32", "order = naive, tield, copy", "`order` names tield, which is no variant"),
        ("n=7", "n=7, n=8", ":23: the case tiny sets n twice"),
        ("n=7", "n=7, bytes=1, bytes=2", "sets bytes twice"),
        ("uniform(-1, 1)\nc", "uniform(1, -1)\nc", ":17: b is filled by uniform, but its low end"),
        ("uniform(-1, 1)\nc", "integers(n, 0)\nc", "above its high end"),
        ("uniform(-1, 1)\nc", "integers(0.5, 3)\nc", "no whole number"),
        ("uniform(-1, 1)\nc", "normal(0, -1)\nc", "deviation is negative"),
        ("uniform(-1, 1)\nc", "bernoulli(50)\nc", "not from 0 to 1"),
    ],
)
def test_slips_in_the_cases_are_warned_of_once(lab, old, new, message):
    replace(lab.folder / "sum/cases.ini", old, new)
    (warning,) = lab.json("report", "sum")["warnings"]
    assert warning.startswith("sum/cases.ini") and message in warning


def test_round_shapes_alone_are_warned_of(lab):
    cases = lab.folder / "sum/cases.ini"
    cases.write_text(re.sub(r"(tiny|odd|any):.*", "", cases.read_text()))
    assert "no case has an odd size" in lab.run("report", "sum").stderr


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_the_report_leaves_the_prose_alone(lab, newline):
    readme = lab.folder / "sum/README.md"
    text = readme.read_bytes().replace(b"## Shapes\n", b"## Shapes\n\nM\xc3\xa4\xff  \t\n")
    text += b"\n```\n<!-- lab:flops -->\n## What failed\n```\nNo last line end"
    readme.write_bytes(text.replace(b"\n", newline))
    before = readme.read_bytes()
    replace(lab.folder / "sum/cases.ini", "tiny: n=7", "a|<b>: n=9")
    (report,) = lab.json("report", "sum")["reports"]
    assert report["changed"] and report["empty"] == ["What failed"]
    after = readme.read_bytes()
    assert b"| `a\\|<b>` | `n=9` |" + newline in after
    assert prose(after) == prose(before)
    assert not lab.json("report", "sum")["reports"][0]["changed"]


def test_the_report_fills_the_sections_that_there_are_and_flags_the_others(lab):
    readme = lab.folder / "sum/README.md"
    readme.write_text("# Bytes\nIntro\n\n1. Problem\n---\nMine.\n### FLOPs and bytes\nMine too.")
    (report,) = lab.json("report", "sum")["reports"]
    assert {"Baseline", "Benchmark table", "Next version"} < set(report["missing"])
    assert not {"Problem", "FLOPs", "Bytes"} & set(report["missing"])
    assert "Mine too.\n\n<!-- lab:flops -->" in readme.read_text()
    assert "Missing sections: Baseline" in lab.run("report", "sum").stdout


def test_a_missing_readme_is_begun_with_no_prose(lab):
    (lab.folder / "sum/README.md").unlink()
    (report,) = lab.json("report", "sum")["reports"]
    assert report["missing"] == [] and "Problem" in report["empty"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<!-- lab:flops -->\n", "", "`<!-- /lab:flops -->` closes no block"),
        ("lab:flops", "lab:flop", "`<!-- lab:flop -->` has none of the keys variants, "),
    ],
)
def test_a_faulty_marker_is_named_and_gets_no_second_block(lab, old, new, message):
    readme = lab.folder / "sum/README.md"
    replace(readme, old, new)
    document = lab.json("report", "sum")
    (warning,) = document["warnings"]
    assert re.match(rf"sum/README.md:\d+: {message}", warning)
    assert not document["reports"][0]["changed"]


def test_an_open_marker_loses_no_text(lab):
    readme = lab.folder / "sum/README.md"
    replace(readme, "<!-- /lab:shapes -->", "Mine.")
    before = readme.read_text()
    assert "not closed" in lab.run("report", "sum", status=2).stderr
    assert readme.read_text() == before


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"schema": 2}', "newer warpwise"), ("[1", "not valid JSON"), ("[]", "no results")],
)
def test_results_that_cannot_be_read(lab, text, message):
    lab.write("sum", {"results/bench.json": text})
    assert message in lab.run("report", "sum", status=2).stderr


@pytest.mark.parametrize(
    ("limiter", "figures", "verdict"),
    [
        ("dram", {"dram_bytes": 125, "least_bytes": 100}, "at DRAM's limit, for more bytes"),
        ("dram", {"dram_bytes": 124, "least_bytes": 100}, "at its limit"),
        ("pipe", {"dram_bytes": 300, "least_bytes": 100}, "at its limit"),
        ("dram", {"dram_bytes": 300, "least_bytes": 0}, "at its limit"),
        ("dram", {}, "at its limit"),
    ],
)
def test_to_saturate_dram_with_needless_bytes_is_not_the_limit(lab, limiter, figures, verdict):
    kernel = {"name": "add", "limiter": limiter, "at_limit": True}
    row = {"folder": "sum", "variant": "naive", "kernels": [kernel]} | figures
    stored = {"command": "profile", "folders": [{"name": "sum"}], "diagnoses": [row]}
    lab.write("sum", {"results/profile.json": json.dumps(stored)})
    lab.run("report", "sum")
    text = (lab.folder / "sum/README.md").read_text()
    assert f"| {verdict}" in text
    assert ("| traffic |" in text) == bool(figures.get("least_bytes"))


@pytest.mark.parametrize(
    ("file", "header"),
    [
        ("python/other.py", '"""Idea: two at a time."""'),
        ("python/other.py", "# Idea: two at\n# a time. And more."),
        ("cuda/other.cu", "/* Idea: two at a time */"),
    ],
)
def test_an_idea_ends_with_its_comment(lab, file, header):
    path = lab.folder / "sum" / file
    path.parent.mkdir(exist_ok=True)
    run = "def run(): pass" if file.endswith(".py") else "void run() {}"
    path.write_text(f"{header}\n{run}\n")
    lab.run("report", "sum")
    assert "| `other` | two at a time | not run |" in (lab.folder / "sum/README.md").read_text()
