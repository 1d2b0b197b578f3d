"""Imports point one way."""

import ast
import subprocess
import sys

import pytest
from conftest import MODEL, ROOT

ABOVE_THE_PARTS = tuple(
    f"engine.{name}" for name in ("translator", "upkeep", "adaptation", "archive", "drafting", "keysets", "transfer")
)


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_engine_imports_no_interface_and_its_parts_not_its_door():
    for path in (ROOT / "engine").rglob("*.py"):
        banned = (
            "workbench",
            "textual",
            "rich",
            "typer",
            "fastapi",
            *(ABOVE_THE_PARTS if path.parent.name != "engine" else ()),
        )
        if path.parent.name == "models":
            banned += ("engine.memory", "engine.policies", "engine.decoding", "engine.text", "engine.terms")
        assert [name for name in imported(path) if name.startswith(banned)] == [], path


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import workbench.cli.main", {"torch", "onnxruntime", "faiss", "sqlalchemy", "numpy", "textual"}),
        (
            f"from engine import Translator; t = Translator.open('m.db', source='en', target='de', model='{MODEL}');"
            "t.learn('Open it.', 'Mach auf.'); t.translate('Close it.')",
            {"torch", "transformers", "huggingface_hub", "textual"},
        ),
    ],
)
def test_a_warm_start_stays_light(model, code, unwanted):
    done = subprocess.run(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], capture_output=True, text=True, check=True
    )
    assert unwanted.isdisjoint(done.stdout.split())
