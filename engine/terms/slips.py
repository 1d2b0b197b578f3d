"""Telling a typing slip from a rare word."""

from rapidfuzz.distance import OSA

from engine.text.lexicon import commonest, per_million

_PART = 4
_LONGEST = 30


def _is_compound(word: str, language: str) -> bool:
    def known(part: str) -> bool:
        return max(per_million(each, language, rare=True) for each in (part, part.removesuffix("s"), part + "en")) > 0.3

    return any(
        known(word[:cut]) and (per_million(word[cut:], language, rare=True) > 0.1 or _is_compound(word[cut:], language))
        for cut in range(_PART - 1, len(word) - _PART + 1)
    )


def _swaps(word: str) -> set[str]:
    return {word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1)}


def _one_key_away(word: str) -> set[str]:
    letters = set("abcdefghijklmnopqrstuvwxyzäöüéè" + word)
    halves = [(word[:cut], word[cut:]) for cut in range(len(word) + 1)]
    others = {head + letter + tail[skip:] for head, tail in halves for letter in [*letters, ""] for skip in (0, 1)}
    return (_swaps(word) | others) - {word}


def is_slip(word: str, language: str, drafted: list[str]) -> bool:
    """It is all but unknown, while one key away lies a far commoner word, a compound, or a word of the draft."""
    word = word.casefold()
    if len(word) > _LONGEST or per_million(word, language):
        return False
    own = per_million(word, language, rare=True)
    if own > 0.1 or _is_compound(word, language):
        return False
    near = _one_key_away(word)
    if commonest(near, language) > 300 * own:
        return True
    if own:
        return False
    misdrafted = any(OSA.distance(word, each.lower()) <= 1 + len(word) // 8 for each in drafted)
    return misdrafted or any(_is_compound(each, language) for each in _swaps(word))
