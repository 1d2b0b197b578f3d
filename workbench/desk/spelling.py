"""Spelling, through the Hunspell dictionaries that are installed."""

import os
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

import regex

from engine import paths
from engine.languages import base
from engine.text.spans import find_protected

_WORD = regex.compile(r"(?<![\w'’])\p{L}[\p{L}\p{M}]+(?:['’]\p{L}+)*(?![\w'’])")
_FOLDERS = ("~/.local/share/hunspell", "~/Library/Spelling", "/usr/share/hunspell", "/usr/share/myspell")


def find_dictionary(language: str) -> Path | None:
    """Its own region, or else the language's chief one, or else any."""
    named = filter(None, os.environ.get("DICPATH", "").split(os.pathsep))
    folders = [paths.home() / "dictionaries", *(Path(each).expanduser() for each in (*named, *_FOLDERS))]
    own, bare = language.replace("-", "_"), base(language)
    patterns = [own, bare, *([f"{bare}_{bare.upper()}", f"{bare}_US", f"{bare}_*"] if own == bare else [])]
    found = (path for pattern in patterns for folder in folders for path in sorted(folder.glob(f"{pattern}.dic")))
    return next((path.with_suffix("") for path in found if path.with_suffix(".aff").exists()), None)


class Speller:
    """Loading takes a second or two, and suggesting may take as long: keep both off the screen's thread."""

    def __init__(self, dictionary: Path, language: str) -> None:
        from spylls.hunspell import Dictionary

        self._dictionary = Dictionary.from_files(str(dictionary))
        self._is_known = lru_cache(None)(self._dictionary.lookup)
        self._own_list = paths.home() / "dictionaries" / f"{base(language)}.words"
        self._own = set(self._own_list.read_text("utf-8-sig").split()) if self._own_list.exists() else set()

    def misspelt(self, text: str, accepted: str) -> Iterator[tuple[int, int]]:
        """The words of `accepted`, such as the source and the terms, count as right."""
        known, held = self._own.union(_WORD.findall(accepted)), find_protected(text)
        for word in _WORD.finditer(text):
            is_held = any(span.start <= word.start() < span.end for span in held)
            is_abbreviation = text.startswith(".", word.end()) and self._is_known(word[0] + ".")
            if not (is_held or word[0] in known or self._is_known(word[0].replace("’", "'")) or is_abbreviation):
                yield word.span()

    def suggestions(self, word: str) -> list[str]:
        return list(islice(self._dictionary.suggest(word), 2))

    def accept(self, word: str) -> None:
        self._own.add(word)
        self._own_list.parent.mkdir(parents=True, exist_ok=True)
        with self._own_list.open("a", encoding="utf-8") as file:
            file.write(f"\n{word}")
