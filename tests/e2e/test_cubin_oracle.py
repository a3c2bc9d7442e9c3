"""The SASS decoder, the SASS parser and the line tables against nvdisasm."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
import sass_arithmetic

ROOT = Path(__file__).resolve().parents[2]
DUMP = Path(os.environ.get("WARPWISE", ROOT / "build/warpwise")).with_name("dump_code")
ORACLES = Path(os.environ.get("WARPWISE_ORACLES", Path.home() / ".cache/warpwise/oracles"))
NVDISASM = max(ORACLES.glob("*/bin/nvdisasm"), default=None)
NVCC = shutil.which("nvcc")
SOURCE = ROOT / "tests/data/instructions.cu"
BUILDS = [f"sm_{name} -lineinfo" for name in ("75", "80", "89", "90a", "100a", "120a")]
BUILDS += ["sm_75 -G", "sm_120 -G", "sm_90 -lineinfo -rdc=true"]
OPERATIONS = re.findall(r"^    WW_OP_(\w+)", (ROOT / "src/model/code.h").read_text(), re.M)
ACCESSES = {"LOAD", "STORE", "ATOMIC", "COMPARE_AND_SWAP", "ASYNC_COPY"}
NO_REGISTER = 255
RELOCATED = re.compile(r"32@")
READS_FIRST = re.compile(r"BRA|BRX|CALL|RET|WARPSYNC|NANOSLEEP|USETMAXREG|UR2UP|UTC|BAR")

pytestmark = pytest.mark.skipif(
    not (NVDISASM and NVCC and DUMP.exists()), reason="needs nvcc, and nvdisasm: make oracles"
)


@dataclass
class Instruction:
    function: str
    offset: int
    text: str
    words: list[str]
    places: list[list[Any]]  # the innermost first


def disassemble(cubin: Path) -> list[Instruction]:
    """With each label replaced by its offset, as ncu prints it."""
    listing = subprocess.check_output([str(NVDISASM), "-c", "-gi", "-hex", cubin], text=True)
    found: list[Instruction] = []
    labels: dict[str, int] = {}
    function, offset, places, pending = "", 0, [], []
    for line in listing.splitlines():
        if match := re.match(r"\s+/\*([0-9a-f]+)\*/\s+(.*?)\s*;\s*/\* (0x\w+) \*/", line):
            # nvdisasm does not mark a change of caller alone, so a caller holds only at its mark.
            places, pending = pending or (places if len(places) == 1 else []), []
            found.append(Instruction(function, int(match[1], 16), match[2], [match[3]], places))
            offset = found[-1].offset + 16
        elif match := re.match(r"\s+/\* (0x\w+) \*/", line):
            found[-1].words.append(match[1])
        elif match := re.match(r'\s+//## File "(.*?)", line (\d+)', line):
            pending.append([match[1], int(match[2])])
        elif match := re.match(r"\s+\.section\s+\.text\.([^,]+)", line):
            function, offset, places = match[1], 0, []
        elif match := re.match(r"(\S+):$", line):
            labels[match[1]] = offset
    for instruction in found:
        text = re.sub(r'\s*\(\*".*"\*\)', "", instruction.text)
        instruction.text = re.sub(r"`\((.*?)\)", lambda name: hex(labels.get(name[1], 0)), text)
    return found


def dump(*arguments: object, text: str = "") -> list[Any]:
    output = subprocess.check_output([DUMP, *map(str, arguments)], input=text, text=True)
    return [json.loads(line) for line in output.splitlines()]


def comparable(fields: dict[str, Any], text: str) -> dict[str, Any]:
    """The fields that mean something for this operation."""
    operation = OPERATIONS[fields["operation"]]
    kept = {"operation": operation, "predicated": fields["predicated"]}
    if operation in ("BRANCH", "CALL"):
        return kept | {"target": 0 if ".ABS" in text else fields["target"]}
    if operation in ("OTHER", "UNIFORM", "BULK_COPY", "WARPGROUP_MMA", "RECONVERGE", "BARRIER"):
        return kept
    kept["destination"] = fields["destination"]
    if operation in ACCESSES:
        return fields | kept | {"immediate": 0, "function": 0}
    if operation == "SPECIAL_FUNCTION":
        kept["function"] = fields["function"]
    if operation in ("TEXTURE", "SHUFFLE", "CONSTANT_LOAD"):
        return kept | {"source": fields["sources"][0]}
    registers = sorted(set(fields["sources"]) - {NO_REGISTER})
    return kept | {"sources": registers, "uniform": fields["uniform"] and operation != "MMA"}


def decode(cubin: Path, instructions: list[Instruction]) -> list[tuple[Instruction, Any]]:
    architecture = dump("lines", cubin, instructions[0].function)[0]["architecture"]
    lines = "".join(f"{at.offset:x} {' '.join(at.words)} {at.text}\n" for at in instructions)
    return list(zip(instructions, dump("sass", architecture, text=lines), strict=True))


def disagreements(cubin: Path, instructions: list[Instruction]) -> list[tuple[str, Any, Any]]:
    found = []
    for at, versions in decode(cubin, instructions):
        decoded, parsed = (comparable(fields, at.text) for fields in versions[:2])
        if decoded != parsed:
            found.append((f"{at.text} {at.words}", decoded, parsed))
    return found


@pytest.fixture(scope="module", params=BUILDS)
def built(request: Any, tmp_path_factory: Any) -> tuple[str, Path, list[Instruction]]:
    architecture, *options = request.param.split()
    known = subprocess.check_output([str(NVCC), "--list-gpu-code"], text=True).split()
    if architecture.rstrip("a") not in known:
        pytest.skip(f"this nvcc has no {architecture}")
    cubin = tmp_path_factory.mktemp("cubin") / "instructions.cubin"
    command = [NVCC, "-cubin", f"-arch={architecture}", *options, SOURCE, "-o", cubin]
    subprocess.run(command, check=True)
    return request.param, cubin, disassemble(cubin)


def test_bits_and_text_give_the_same_operands(built: tuple[str, Path, list[Instruction]]) -> None:
    _, cubin, instructions = built
    assert len(instructions) > 500
    assert disagreements(cubin, instructions)[:5] == []


def test_integer_arithmetic_is_that_of_the_text(built):
    _, cubin, instructions = built
    known = [
        (at.text, expected, sass_arithmetic.from_fields(fields[2]))
        for at, fields in decode(cubin, instructions)
        if (expected := sass_arithmetic.from_text(at.text)) and not RELOCATED.search(at.text)
    ]
    assert len(known) > 100
    assert [row for row in known if row[1] != row[2]][:5] == []


def test_nothing_else_passes_for_a_sum_or_keeps_its_result_unwritten(built):
    _, cubin, instructions = built
    for at, (_, _, fields) in decode(cubin, instructions):
        mnemonic, operands = sass_arithmetic.split(at.text)
        if sass_arithmetic.from_fields(fields) and not sass_arithmetic.from_text(at.text):
            assert re.match(r"(S2U?R|CS2R|HFMA2)", mnemonic), at.text
        if operands and re.fullmatch(r"UR\d+", operands[0]) and not READS_FIRST.match(mnemonic):
            assert fields["words"] > 0 and fields["result"][2] == int(operands[0][2:]), at.text


def test_kept_operands_and_unconditional_jumps(built):
    _, cubin, instructions = built
    for at, (_, _, fields) in decode(cubin, instructions):
        if re.fullmatch(r"FFMA R\d+(, -?R\d+(\.reuse)?){3}", at.text):
            kept = [".reuse" in operand for operand in at.text.split(",")[1:]]
            assert fields["kept"] == sum(is_kept << i for i, is_kept in enumerate(kept)), at.text
        assert fields["always_jumps"] == bool(re.fullmatch(r"EXIT|BRA 0x\w+", at.text)), at.text


def test_work_is_not_left_unclassified(built: tuple[str, Path, list[Instruction]]) -> None:
    work = re.compile(r"(@\S+ )?(\w*MMA|LD[GSL]|ST[GSL]|ATOM|REDG|UTMA[LSR]|UBLK|TLD|T.[DX])")
    texts = sorted({at.text for at in built[2] if work.match(at.text) and "DEPBAR" not in at.text})
    pairs = dump("sass", 90, text="".join(f"0 0 0 {text}\n" for text in texts))
    for text, (_, parsed, _) in zip(texts, pairs, strict=True):
        assert OPERATIONS[parsed["operation"]] not in ("OTHER", "UNIFORM"), text


def test_lines_are_the_innermost_of_the_user(built: tuple[str, Path, list[Instruction]]) -> None:
    build, cubin, instructions = built
    functions = dump("lines", cubin, *{at.function for at in instructions})
    rows = {function["name"]: function["rows"] for function in functions}
    compared = 0
    for at in instructions:
        own = [place for place in at.places if place[0] == str(SOURCE)]
        if own:
            ours = [place for offset, place in rows[at.function] if offset <= at.offset]
            assert ours[-1] == own[0], at
            compared += 1
    assert compared > 300
    number = int(re.findall(r"\d+", build)[0])
    assert {(it["architecture"], it["compiled_for"], it["is_debug"]) for it in functions} == {
        (number, number, "-G" in build)
    }
