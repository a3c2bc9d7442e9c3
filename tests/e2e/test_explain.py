"""`warpwise explain`, and the pages that it serves."""

import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[2]
WARPWISE = os.environ.get("WARPWISE", str(ROOT / "build/warpwise"))
SCHEMA = json.loads((ROOT / "docs/schema/explain.schema.json").read_text())

# Each kernel rule, with the blocks besides `fix` that its findings quote.
RULES = {
    "uncoalesced-global": ["struct-of-arrays", "warp-per-row", "grid-stride", "fragments"],
    "narrow-access": ["bytes", "halves"],
    "missing-reuse": ["register-tile"],
    "redundant-global-access": ["hoist"],
    "bank-conflict": ["wide", "sequential"],
    "constant-divergence": [],
    "atomic-contention": ["histogram", "shared"],
    "register-spill": [],
    "local-array": [],
    "small-grid": [],
    "tail-wave": [],
    "block-size": ["smaller"],
    "occupancy-registers": [],
    "occupancy-shared": [],
    "load-imbalance": [],
    "divergence": [],
    "barrier-stall": [],
    "fp64-in-fp32": [],
    "integer-division": ["index"],
    "slow-math": ["power", "divide"],
    "tensor-cores-unused": ["bytes", "library", "torch"],
    "tensor-underfed": [],
    "unpipelined-loads": [],
    "missing-register-tile": [],
    "register-bank-conflict": [],
    "repeated-pass": ["shared", "merge"],
    "legacy-mma": [],
    "debug-build": [],
    "arch-mismatch": [],
}

# A program-level finding quotes `pytorch` for a Python program. PyTorch has no managed memory.
PROGRAM_RULES = [
    name.replace("_", "-")
    for name in re.findall(
        r"^RULE\((\w+)\)", (ROOT / "src/advise/program/rules.def").read_text(), re.M
    )
]
RULES |= {rule: [] if rule == "managed-faults" else ["pytorch"] for rule in PROGRAM_RULES}


def explain(*arguments):
    return subprocess.run(
        [WARPWISE, "explain", *arguments], capture_output=True, text=True, timeout=30
    )


def explain_json(*arguments, status=0):
    result = explain("--json", *arguments)
    assert result.returncode == status, result.stderr
    document = json.loads(result.stdout)
    jsonschema.Draft202012Validator(SCHEMA).validate(document)
    return document


@pytest.fixture(scope="module")
def pages():
    return {topic["id"]: explain_json(topic["id"])["page"] for topic in explain_json()["topics"]}


def snippets(pages, language):
    return [
        (f"{page['id']} {snippet.get('name', '')}", snippet["code"])
        for page in pages.values()
        for snippet in page["snippets"]
        if snippet["language"] == language
    ]


@pytest.mark.parametrize("rule", RULES)
def test_rule_has_a_page_with_small_snippets(pages, rule):
    page = pages[rule]
    assert page["kind"] == "rule"
    headings = re.findall(r"^## (.*)", page["markdown"], re.M)
    assert headings == ["How warpwise sees it", "Fix", "When it does not pay", "See also"]
    assert {"fix", *RULES[rule]} <= {snippet["name"] for snippet in page["snippets"]}
    for snippet in page["snippets"]:
        lines = snippet["code"].split("\n")
        assert 3 <= len(lines) <= (16 if rule == "unpipelined-loads" else 10)
        assert max(map(len, lines)) <= 88


def test_no_rule_page_goes_unchecked(pages):
    assert set(RULES) == {name for name, page in pages.items() if page["kind"] == "rule"}


@pytest.mark.parametrize("rule", PROGRAM_RULES)
def test_program_rule_quotes_the_right_language(pages, rule):
    languages = {snippet["name"]: snippet["language"] for snippet in pages[rule]["snippets"]}
    assert languages["fix"] == "cuda"
    assert languages.get("pytorch", "python") == "python"


def test_each_stall_has_a_page(pages):
    table = (ROOT / "src/model/stalls.def").read_text()
    stalls = set(re.findall(r"^STALL\(\w+, (\w+),", table, re.M))
    assert stalls == {name for name, page in pages.items() if page["kind"] == "stall"}


def test_cross_references_resolve(pages):
    for page in pages.values():
        in_prose = re.findall(r"`([a-z0-9]+(?:-[a-z0-9]+)+)`", page["markdown"])
        assert set(page["see_also"] + in_prose) <= {*pages, "compute-sanitizer"}, page["id"]


def test_other_snippets_parse(pages):
    for name, code in snippets(pages, "python"):
        compile(code, name, "exec")
    for name, code in snippets(pages, "sh"):
        assert subprocess.run(["sh", "-n"], input=code, text=True).returncode == 0, name


def test_ncu_commands_leave_the_clocks_alone(pages):
    lines = [line for _, code in snippets(pages, "sh") for line in code.split("\n")]
    commands = [line for line in lines if re.search(r"(?<!\.)\bncu\b", line)]
    assert commands
    assert all("--clock-control none" in command for command in commands)


def test_profile_commands_use_its_options(pages):
    usage = subprocess.run([WARPWISE, "profile", "--help"], capture_output=True, text=True).stdout
    lines = [line for _, code in snippets(pages, "sh") for line in code.split("\n")]
    commands = [line.split(" -- ")[0] for line in lines if line.startswith("warpwise profile")]
    assert commands
    assert set(re.findall(r"--[\w-]+", " ".join(commands))) <= set(re.findall(r"--[\w-]+", usage))


def test_text_is_plain_and_fits(pages):
    for words in [[], *([name] for name in pages)]:
        result = explain(*words)
        assert (result.returncode, result.stderr) == (0, "")
        assert "\033" not in result.stdout and "```" not in result.stdout
        assert max(map(len, result.stdout.splitlines())) <= 100, words


def test_no_topic_lists_them_all(pages):
    assert re.findall(r"^  (\S+)", explain().stdout, re.M) == list(pages)
    assert re.findall(r"^- `(.*?)`", explain("--format=markdown").stdout, re.M) == list(pages)


def test_markdown_is_the_page_itself():
    result = explain("--format", "markdown", "bank-conflict")
    assert result.stdout == (ROOT / "guide/rules/bank-conflict.md").read_text()


def test_several_words_make_one_name():
    assert explain("Stall", "Long", "Scoreboard").stdout.startswith("long_scoreboard: ")


def test_other_words_are_searched_for():
    assert [topic["id"] for topic in explain_json("synccheck")["topics"]] == ["ptx-barriers"]
    assert "barrier-stall" in explain("racecheck").stdout


def test_unknown_topic_names_near_ones():
    result = explain("bank-conflcit")
    assert (result.returncode, result.stdout) == (2, "")
    assert "Did you mean bank-conflict?" in result.stderr


@pytest.mark.parametrize(
    "topic", ["", "?", b"\xff\x1b[2Jzzz", "z" * 100_000], ids=["empty", "sign", "binary", "long"]
)
def test_odd_topic_fails_with_the_next_step(topic):
    error = explain_json(topic, status=2)["error"]
    assert error["code"] == "no-match"
    assert error["message"].endswith("lists the topics.")
    assert "\033" not in error["message"]


def test_wrong_usage_exits_2():
    assert explain("--no-such-option").returncode == 2
    result = explain("--format", "html", "warp")
    assert result.returncode == 2
    assert "text, json or markdown" in result.stderr


def test_examples_in_the_help_work():
    examples = re.findall(r"^  warpwise explain(.*)", explain("--help").stdout, re.M)
    assert examples
    for example in examples:
        assert explain(*example.split()).returncode == 0, example
