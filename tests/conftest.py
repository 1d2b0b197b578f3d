import os
import subprocess
import sys
from pathlib import Path

import postgres
import pytest
from hypothesis import settings

import engine.models.hub  # noqa: F401  (its cap on timeouts serves transformers too)
from engine import Translator
from engine.decoding.search import search
from engine.encoding import sentences_of
from engine.languages import LanguagePair
from engine.memory.datastore import Datastore
from engine.memory.memory import Memory
from engine.models.catalogue import load_model
from engine.policies.base import Batch, Policy, Settings
from engine.text.plain import Plain

MODEL = "google-t5/t5-small"
EN_DE = LanguagePair("en", "de")
ROOT = Path(__file__).parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Each worker has one core. More threads would spin on the core that the other worker needs."""
    os.environ.update(OMP_NUM_THREADS="1", ORT_INTRA_OP_NUM_THREADS="1")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test meets the user's memories. Converted models are shared, through the usual cache."""
    monkeypatch.setenv("EMENDA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("EMENDA_MODEL", MODEL)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setattr("workbench.desk.spelling._FOLDERS", ())  # nor this machine's dictionaries
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def model():
    return load_model(MODEL, EN_DE)


@pytest.fixture
def tiny_cache(tmp_path_factory, monkeypatch, model):
    """Throwaway models stay out of the user's cache. They are converted here, since a child would import torch anew."""
    from engine.models.export import export

    monkeypatch.setenv("EMENDA_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setattr("engine.models.conversion._run_converter", lambda *given: export(*given[:3], print))


@pytest.fixture
def tiny_model(tmp_path_factory, tiny_cache):
    """The folder of a tiny model of this kind, made once."""
    import tiny

    def folder(kind):
        if not (path := tmp_path_factory.getbasetemp() / kind).exists():
            path.mkdir()
            getattr(tiny, kind)(path)
        return str(path)

    return folder


@pytest.fixture(scope="session")
def cluster():
    with postgres.running() as started:
        yield started


@pytest.fixture
def place(tmp_path):
    """Where the memory of this name is."""
    return tmp_path.joinpath


@pytest.fixture
def open_translator(model, place):
    """Each call opens the same file anew, as a restart or a second process would."""
    opened = []

    def open_(name="acme.db", model=model, **options):
        opened.append(Translator(Memory(place(name), EN_DE), model, **options))
        return opened[-1]

    yield open_
    for translator in opened:
        translator.close()


@pytest.fixture
def translator(open_translator):
    return open_translator()


@pytest.fixture(scope="session")
def plain(model, tmp_path_factory):
    """A translator whose memory stays empty."""
    with Translator(Memory(tmp_path_factory.mktemp("empty") / "empty.db", EN_DE), model) as translator:
        yield translator


@pytest.fixture
def emenda(model):
    """Run the real command. An expected failure never shows a traceback."""

    def run(*arguments, stdin="", ok=True, **options):
        command = [sys.executable, "-m", "workbench", *map(os.fspath, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False, **options)
        assert "Traceback" not in done.stderr
        assert (done.returncode == 0) == ok, done.stderr
        return done

    return run


def decode(model, texts, beam=1):
    """The search alone, without the text layer's second tries."""
    sources = [sentences_of(model, EN_DE, Plain.of(text))[0].source for text in texts]
    return search(Batch(model, Datastore(1), sources), Policy(Settings()), beam)


def correct(translator, source, target, **options):
    """Confirm as the editor does: with the draft that the target replaces."""
    return translator.learn(source, target, draft=translator.translate(source), **options)
