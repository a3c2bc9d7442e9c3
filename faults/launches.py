"""Records each case's launches, with their arguments, in reports/launches.json. Needs no GPU.

A case's host code is built by g++ against stand_in.h and the CUDA toolkit's headers, with its
device code cut out.
"""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from cases import FOLDER, Case, read_case

DEVICE_FUNCTION = re.compile(r"(__host__ )?(__global__|__device__)[^;{=]*\)\s*\{")
DEVICE_HEADER = re.compile(r'#include ("../harness.cuh"|<(mma|cuda_pipeline|cooperative_.*)\.h>)')
LAUNCH = re.compile(r"(\w+(?:<[^<>;]*>)?)\s*<<<(.*?)>>>(\(.*?\));", re.DOTALL)


def parameter_names(head: str) -> str:
    parameters = head[head.rindex("(") + 1 : head.rindex(")")]
    return ", ".join(re.findall(r"(\w+)\s*(?:,|$)", re.sub(r"<[^<>]*>", "", parameters)))


def host_code(text: str) -> str:
    """The text with launches as calls, and with the bodies of device functions replaced."""
    done = ""
    while match := DEVICE_FUNCTION.search(text):
        end, depth = match.end(), 1
        while depth > 0:
            depth += {"{": 1, "}": -1}.get(text[end], 0)
            end += 1
        if match[2] == "__global__":
            body = f"record_launch({parameter_names(match[0])}); }}"
        else:
            body = text[match.end() : end] if match[1] or "constexpr" in match[0] else "throw; }"
        done, text = done + text[: match.end()] + body, text[end:]
    return LAUNCH.sub(r"configure_launch(\2), \1\3;", done + text)


def compiler() -> list[str]:
    toolkit = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve().parents[1]
    return ["g++", "-std=c++17", "-Og", "-w", f"-I{toolkit}/include", f"-I{FOLDER}"]


def prepare_harness(work: Path) -> None:
    text = host_code((FOLDER / "harness.cuh").read_text())
    # Random inputs are never looked at, but the generator must move on as if they were made.
    text = re.sub(
        r"(T \*random\(.*?\{).*?return upload\(values\);",
        r"\1 while (count--) state = state * 6364136223846793005ull + 1442695040888963407ull;"
        r" return allocate<T>(1ull << 30);",
        text,
        flags=re.DOTALL,
    )
    text = text.replace("#include <algorithm>", '#include "stand_in.h"\n#include <algorithm>')
    (work / "harness.h").write_text(text)
    subprocess.run([*compiler(), "-x", "c++-header", work / "harness.h"], check=True)


def record(case: Case, work: Path) -> dict[str, Any]:
    text = case.source.read_text()
    source, program = work / "case.cc", work / "case"
    code = DEVICE_HEADER.sub("", host_code(text))
    source.write_text('#include "harness.h"\n' + code)
    subprocess.run([*compiler(), "-rdynamic", source, "-o", program, "-ldl"], check=True)
    lines = subprocess.check_output([program, "once"], text=True).splitlines()
    names = re.findall(r'\.variant\(\s*"([^"]*)"', text)
    return dict(zip(names, map(json.loads, lines), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+", help="the .cu files of the cases")
    sources: list[Path] = parser.parse_args().sources
    with tempfile.TemporaryDirectory() as work:
        prepare_harness(Path(work))
        for source in sources:
            path = source.parent / "reports" / "launches.json"
            table = json.loads(path.read_text()) if path.exists() else {}
            try:
                table[source.stem] = record(read_case(source), Path(work))
            except (subprocess.CalledProcessError, ValueError) as error:
                print(f"{source}: {error}", flush=True)
                continue
            rows = [f"{json.dumps(name)}: {json.dumps(table[name])}" for name in sorted(table)]
            path.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
