"""Runs `warpwise lab` and holds its JSON against the schema."""

import json
import os
import subprocess

from test_gpu_command import ROOT, WARPWISE, validator

SCHEMA = validator("lab")
STAND_INS = ROOT / "tests/tools/lab"


class Lab:
    def __init__(self, folder, **variables):
        self.folder = folder
        self.variables = {
            "XDG_CACHE_HOME": folder / "cache",
            "CUDA_VISIBLE_DEVICES": "",
        } | variables

    def environment(self, variables):
        return os.environ | {k: str(v) for k, v in (self.variables | variables).items()}

    def start(self, *words, **variables):
        """Any command of warpwise, with its standard error to be read while it runs."""
        return subprocess.Popen(
            [WARPWISE, *map(str, words)],
            cwd=self.folder,
            env=self.environment(variables),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *words, status=0, **variables):
        done = subprocess.run(
            [WARPWISE, "lab", *map(str, words)],
            cwd=self.folder,
            env=self.environment(variables),
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *words, **options):
        document = json.loads(self.run(*words, "--json", **options).stdout)
        SCHEMA.validate(document)
        return document

    def write(self, name, files):
        for path, text in files.items():
            file = self.folder / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        return self.folder / name


def variants(document):
    return {variant["name"]: variant for variant in document["folders"][0]["variants"]}
