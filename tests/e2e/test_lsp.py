"""`warpwise lsp`, with a client of our own and with Neovim."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from protocols import ROOT, WARPWISE, Editor, EndlessCompiler, is_running, real_client, wait_until

DEMO = (ROOT / "examples/demo.cu").read_text()
PROGRAMS = ROOT / "faults/programs/tuning"
NO_NVCC = {"WARPWISE_NVCC": "/nonexistent"}
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")

TILES = """\
template <int N> __global__ void flip(float *x) {
    /* 😀é */ __shared__ float tile[N][N];
    tile[threadIdx.y][threadIdx.x] = x[(blockIdx.x * N + threadIdx.y) * N + threadIdx.x];
    __syncthreads();
    x[(blockIdx.x * N + threadIdx.y) * N + threadIdx.x] = tile[threadIdx.x][threadIdx.y]; // 😀
}
"""
LAUNCH = "void run(float *x) { flip<SIDE><<<65536, dim3(SIDE, SIDE)>>>(x); }\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def places(diagnostics):
    return [(one["range"]["start"]["line"], one["code"]) for one in diagnostics]


def span(line, start, end):
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}


def units(text):
    return len(text.encode("utf-16-le")) // 2


@needs_nvcc
def test_neovim_with_the_lines_of_the_docs(tmp_path):
    neovim = real_client("neovim", "nvim")
    lines = re.search(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.S)[1]
    write(tmp_path / "init.lua", lines)
    source = write(tmp_path / "my kernels/demo.cu", DEMO)
    variables = {
        name: str(tmp_path) for name in ("XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
    }
    variables["PATH"] = f"{Path(WARPWISE).parent}:{os.environ['PATH']}"
    script = f"luafile {ROOT}/tests/tools/neovim_client.lua"
    command = [neovim, "--headless", "-n", "-u", "init.lua", source, "-c", script, "-c", "qall!"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | variables, check=True, timeout=600)
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen["before"] == [[14, "uncoalesced-global", 2], [27, "bank-conflict", 2]]
    assert seen["after"] == seen["before"][:1]
    assert (
        re.match(r"\d+ registers · occupancy 100%", seen["lens"]) and "ld.shared" in seen["hover"]
    )
    assert "unverified" in seen["action"] and "[TILE][TILE + 1]" in source.read_text()


@needs_nvcc
def test_header_with_windows_endings_and_wide_characters(tmp_path):
    root = tmp_path / "ü 100% #1"
    header = write(root / "include/tiles.cuh", "\ufeff" + TILES.replace("\n", "\r\n"))
    unit = write(root / "src/run.cu", "#include <tiles.cuh>\n" + LAUNCH)
    entry = {"directory": str(root), "file": "src/run.cu", "command": "nvcc -Iinclude -DSIDE=32"}
    write(root / "build/compile_commands.json", json.dumps([entry]))
    lines = TILES.splitlines()
    versions = {"workspace": {"workspaceEdit": {"documentChanges": True}}}
    with Editor(root, capabilities=versions, settings={"gpu": "A100"}) as editor:
        editor.open(header)
        editor.open(unit)
        [found] = editor.diagnostics(header)
        assert found["code"] == "bank-conflict" and "A100" in found["message"]
        assert found["range"] == span(4, 4, units(lines[4]))
        assert editor.lenses(header)[0].startswith("flip<32>: ")
        assert "```ptx\n" in editor.hover(header, 4) and "stall" not in editor.hover(header, 4)
        [outside] = editor.diagnostics(unit)
        assert outside["range"] == span(1, 21, 25)
        assert outside["relatedInformation"][0]["location"]["uri"] == header.as_uri()

        # Unsaved edits move what is shown, and a rewrite is made from the text as it is.
        after_smile = units(lines[1][: lines[1].index("é")])
        editor.change(header, {"range": span(1, after_smile, after_smile + 1), "text": "e\r\n e"})
        assert places(editor.diagnostics(header)) == [(5, "bank-conflict")]
        assert "ld.shared" in editor.hover(header, 5) and editor.hover(header, 1) is None
        assert editor.lenses(header)[0].endswith("edited since")
        assert editor.actions(header, 3, triggerKind=2) == []
        action = editor.actions(header, 5, only=["quickfix"])[0]
        assert (
            "unverified" in action["title"] and action["diagnostics"][0]["code"] == "bank-conflict"
        )
        [change] = action["edit"]["documentChanges"]
        assert change["textDocument"] == {"uri": header.as_uri(), "version": 2}
        column = len(" e */ __shared__ float tile[N][")
        assert change["edits"] == [{"range": span(2, column, column + 1), "newText": "N + 1"}]
        editor.result("workspace/executeCommand", **action["command"])
        assert "Nothing was run" in editor.notification("window/showMessage")["message"]

        # A text that differs from the file is compiled in a copy of the project.
        editor.open(header, "\n\n" + TILES)
        assert places(editor.diagnostics(header)) == [(6, "bank-conflict")]

        # Saving a header brings the files that include it up to date.
        editor.change(
            header, {"text": write(header, TILES.replace("[N][N]", "[N][N + 1]")).read_text()}
        )
        editor.diagnostics(header)
        editor.save(header)
        for file in (header, unit):
            assert "bank-conflict" not in [one["code"] for one in editor.diagnostics(file)]

        # So does another program's change, where the editor saves nothing.
        write(header, TILES)
        assert places(editor.diagnostics(unit)) == [(1, "bank-conflict")]


@needs_nvcc
def test_header_of_device_functions_shows_only_its_own_lines(tmp_path):
    header = write(
        tmp_path / "get.cuh", "__device__ float get(float *x, int i) {\n  return x[i * 64];\n}\n"
    )
    kernel = "__global__ void k(float *x, float *y) {\n  int i = blockIdx.x * 256 + threadIdx.x;\n"
    kernel += (
        "  y[i] = pow(get(x, i) * 0.3, 1.7);\n}\nvoid run(float *x) { k<<<9999, 256>>>(x, x); }\n"
    )
    write(tmp_path / "k.cu", '#include "get.cuh"\n' + kernel)
    with Editor(tmp_path, "--gpu", "T4") as editor:
        editor.open(header)
        assert places(editor.diagnostics(header)) == [(1, "uncoalesced-global")]
        assert editor.lenses(header) == {} and "ld.global" in editor.hover(header, 1)


@needs_nvcc
def test_compile_errors_stand_on_their_lines(tmp_path):
    write(tmp_path / "broken.cuh", "\n\nint wrong = absent_too;\n")
    text = '// new\n#include "broken.cuh"\n__global__ void k(int *x) {\n    *x = absent;\n}\n'
    unsaved, lacking = (
        tmp_path / "new.cu",
        write(tmp_path / "lacking.cu", "\n#include <no/such.h>\n"),
    )
    with Editor(tmp_path) as editor:
        editor.open(unsaved, text)
        editor.open(lacking)
        included, own = editor.diagnostics(unsaved)
        assert places([included, own]) == [(1, "nvcc"), (3, "nvcc")] and own["severity"] == 1
        assert own["message"] == 'identifier "absent" is undefined'
        related = included["relatedInformation"][0]["location"]
        assert related == {"uri": (tmp_path / "broken.cuh").as_uri(), "range": span(2, 0, 0)}
        [missing] = editor.diagnostics(lacking)
        assert places([missing]) == [(1, "nvcc")] and "`include`" in missing["message"]
    assert not unsaved.exists()


@needs_nvcc
def test_run_is_picked_up_and_outdated_by_an_edit(tmp_path):
    source = write(tmp_path / "src/demo.cu", DEMO)
    namesake = write(tmp_path / "other.cu", "__global__ void transpose(float *x) { *x = 1; }\n")
    refresh = {"workspace": {"codeLens": {"refreshSupport": True}}}
    with Editor(tmp_path, capabilities=refresh) as editor:
        editor.open(source)
        assert "Predicted from the source" in editor.diagnostics(source)[0]["message"]
        editor.notification("workspace/codeLens/refresh")
        shutil.copy(ROOT / "examples/demo.ncu-repz", tmp_path / "partial")
        (tmp_path / "partial").rename(tmp_path / "demo.ncu-repz")
        found = editor.diagnostics(source)
        assert places(found) == [(13, "uncoalesced-global"), (26, "bank-conflict")]
        assert found[0]["message"].endswith("From the run demo.ncu-repz, on NVIDIA H200.")
        assert "measured 1.48 ms" in editor.lenses(source)[8]
        assert "77% of the kernel's stall samples" in editor.hover(source, 13)
        assert "achieved occupancy: 85% (counter)" in editor.hover(source, 8)

        text = "// A new line.\n" + DEMO.replace("[TILE][TILE]", "[TILE][TILE + 1]")
        editor.open(write(source, text.replace("4 / 256, 256", "4 / 512, 512")))
        editor.open(namesake)
        [kept] = editor.diagnostics(source)
        assert places([kept]) == [(14, "uncoalesced-global")] and "changed since" in kept["message"]
        lens = editor.lenses(source)[19]
        assert "predicted" in lens and lens.endswith("source changed since it ran in 329 us")
        assert editor.lenses(source)[32].endswith("source changed since it ran in 124 us")
        editor.diagnostics(namesake)
        assert (
            "measured" not in editor.lenses(namesake)[0] and "ran" not in editor.lenses(namesake)[0]
        )


def test_latest_run_is_shown_without_nvcc(tmp_path):
    text = "\n" + (PROGRAMS / "develop_photo.cu").read_text()
    source = write(tmp_path / "develop_photo.cu", text)
    runs = tmp_path / "build/warpwise-runs"
    for age, name, kind in (3, "a-9", "mended"), (2, "a-1", "slow"), (1, "a-2", "mended"):
        shutil.copytree(PROGRAMS / "runs/develop_photo" / kind, runs / name)
        manifest = runs / name / "run.json"
        if age == 1:
            manifest.write_text(manifest.read_text().replace("finished", "running"))
        os.utime(manifest, (1000 - age, 1000 - age))
    with Editor(tmp_path, **NO_NVCC) as editor:
        editor.open(source)
        [found] = editor.diagnostics(source)
        assert places([found]) == [(39, "fusable-chain")]
        assert found["message"].endswith("build/warpwise-runs/a-1. The source has changed since.")
        assert "nvcc was not found" in editor.notification("window/showMessage")["message"]
        assert all("measured" in title for title in editor.lenses(source).values())
        assert len(editor.lenses(source)) == 4
        run = editor.result("workspace/executeCommand", command="warpwise.latestRun")
        assert run == str(runs / "a-1")

        editor.notify("workspace/didChangeConfiguration", settings={"warpwise": {"run": "gone"}})
        assert editor.diagnostics(source) == []
        assert "run is not shown" in editor.notification("window/showMessage")["message"]


@pytest.mark.parametrize("ending", ["exit", "close", "input", signal.SIGTERM, signal.SIGKILL])
def test_compiling_blocks_nothing_and_is_ended(tmp_path, ending):
    compiler = EndlessCompiler(tmp_path)
    source = write(tmp_path / "demo.cu", DEMO)
    progress = {"window": {"workDoneProgress": True}}
    with Editor(tmp_path, capabilities=progress, **compiler.variables) as editor:
        editor.open(source)
        stale = compiler.started(1)
        editor.send(id=editor.notification("window/workDoneProgress/create")["token"], result=None)
        assert editor.notification("$/progress")["value"]["kind"] == "begin"
        assert editor.hover(source, 13) is None and editor.lenses(source) == {}
        assert editor.actions(source, 26)[0]["kind"] == "refactor.rewrite"
        editor.save(source)
        pid = compiler.started(2)
        wait_until(lambda: not is_running(stale))
        if ending == "exit":
            assert editor.result("shutdown") is None
            assert editor.request("textDocument/codeLens")["error"]["code"] == -32600
            editor.notify("exit")
            assert editor.process.wait(60) == 0
        elif ending == "close":
            editor.notify("textDocument/didClose", textDocument={"uri": source.as_uri()})
            assert editor.diagnostics(source) == []
            assert editor.notification("$/progress")["value"]["kind"] == "end"
        elif ending == "input":
            editor.process.stdin.close()
            assert editor.process.wait(60) == 1
        else:
            editor.process.send_signal(ending)
        wait_until(lambda: not is_running(pid))
    assert ending == signal.SIGKILL or not any(compiler.temporary.iterdir())


def test_malformed_messages_get_errors(tmp_path):
    with Editor(tmp_path, "--stdio", capabilities=False, **NO_NVCC) as editor:
        assert editor.request("textDocument/hover")["error"]["code"] == -32002
        assert editor.result("initialize")["capabilities"]["hoverProvider"]
        for broken, code in [
            (editor.frame(b"{]"), -32700),
            (editor.frame(b"3"), -32600),
            (b"Content-Type: x\r\n\r\n", -32700),
            (b'Content-Length: -1\r\n\r\n{"left": "over"}', -32700),
            (b"Content-Length: 99999999999999999999999\r\n\r\n", -32700),
        ]:
            editor.write(broken)
            assert editor.reply(None)["error"]["code"] == code
            assert editor.request("$/unknown")["error"]["code"] == -32601
        for byte in b'content-length: 46\n\n{"jsonrpc":"2.0","id":0,"method":"initialize"}':
            editor.write(bytes([byte]))
        assert editor.reply(0)["error"]["code"] == -32600
        for method in "hover", "codeLens", "codeAction":
            assert (
                editor.request(f"textDocument/{method}", textDocument=3)["error"]["code"] == -32602
            )
        assert editor.request("workspace/executeCommand", command="sh")["error"]["code"] == -32602

        source = write(tmp_path / "k.cu", "__global__ void k(float *x) { \0")
        for method in "didOpen", "didChange", "didSave", "didClose":
            for item in None, {"uri": 3}, {"uri": "untitled:1", "text": ""}, {"uri": "file:///%00"}:
                editor.notify(f"textDocument/{method}", textDocument=item)
        editor.open(source)
        assert editor.diagnostics(source) == []
        editor.change(
            source, 3, {"range": span(-1, 9, -9), "text": "}"}, {"range": span(0, 9, 2), "text": ""}
        )
        assert editor.hover(source, 1 << 40) is None and editor.actions(source, 0) is not None
