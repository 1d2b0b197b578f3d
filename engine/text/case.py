"""Letter case: text in capitals, which models translate badly or not at all, and text that begins without one."""

from collections.abc import Callable

import regex

from engine.text.lexicon import WORD, function_words, per_million

_CAPITALS = regex.compile(r"\b\p{Lu}+(?:['’]\p{Lu}+)?\b(?:[ ,-]+\p{Lu}+(?:['’]\p{Lu}+)?\b){2,}")
_NEVER_NOUNS = 1000
"""Per million. Commoner words are articles, prepositions and the like."""
_OWN_CAPITAL = {"de": ("Sie", "Ihr", "Ihre"), "en": ("I",)}


def has_needless_capital(text: str, language: str) -> bool:
    """Whether it opens with a word that has a capital only at the start of a sentence."""
    word = regex.match(r"\p{Lu}\p{Ll}*\b", text)
    return bool(
        word and word[0] not in _OWN_CAPITAL.get(language, ()) and per_million(word[0], language) > _NEVER_NOUNS
    )


def is_shouted(text: str, language: str) -> bool:
    """Whether these are ordinary words in capitals, rather than abbreviations."""
    if not text.isupper():
        return False
    words = [word for word in WORD.findall(text) if word.isalpha()]
    ordinary = [word for word in words if per_million(word, language) > 0 and (len(word) > 3 or len(words) > 1)]
    return 2 * len(ordinary) >= len(words) and any(len(word) > 2 for word in ordinary)


def shouted_runs(text: str, language: str) -> list[tuple[int, int]]:
    """Phrases in capitals inside a sentence. Without a function word, they may be keywords or names."""
    runs = _CAPITALS.finditer(text)
    return [run.span() for run in runs if not function_words(language).isdisjoint(WORD.findall(run[0].lower()))]


def lower(text: str) -> str:
    """Lower case of the same length, so that offsets hold."""
    return "".join(character.lower()[0] for character in text)


def capitalise(text: str) -> str:
    return regex.sub(r"\p{L}", lambda letter: letter[0].upper()[0], text, count=1)


def true_case(text: str, cost: Callable[[str], int]) -> str:
    """Undo capitals: each word takes the form that costs the vocabulary least, so German nouns keep their capital."""
    return capitalise(WORD.sub(lambda word: min(lower(word[0]), capitalise(lower(word[0])), key=cost), text))
