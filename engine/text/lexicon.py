"""What Emenda knows of a language's words, from the wordfreq lists and the Snowball stemmers."""

import unicodedata
from functools import cache, lru_cache

import regex

WORD = regex.compile(r"\w+")
_FUNCTION_WORDS = 120
_RARE_LETTERS = "äöüßàâçèéêëîïôœùûÿñáíóúãõåøæăşţșț"
_STEMMERS = {
    "ar": "arabic", "ca": "catalan", "da": "danish", "de": "german", "el": "greek", "en": "english", "es": "spanish",
    "et": "estonian", "eu": "basque", "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian",
    "id": "indonesian", "it": "italian", "lt": "lithuanian", "nb": "norwegian", "nl": "dutch", "no": "norwegian",
    "pl": "polish", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish",
    "tr": "turkish",
}  # fmt: skip


@cache
def _frequencies(language: str, size: str) -> dict[str, float]:
    import wordfreq  # a tenth of a second that most drafts do not need

    return wordfreq.get_frequency_dict(language, size) if language in wordfreq.available_languages(size) else {}


def per_million(word: str, language: str, rare: bool = False) -> float:
    """How common a word is; 0 in a language without a list.

    Words under one in a million count as 0 unless `rare` is set, which loads a list some twenty times as long.
    """
    word = word.casefold()
    return 1e6 * (
        _frequencies(language, "small").get(word) or (rare and _frequencies(language, "large").get(word)) or 0
    )


def commonest(words: set[str], language: str) -> float:
    """The highest frequency per million among these case-folded words, rare ones included."""
    frequencies = _frequencies(language, "large") or _frequencies(language, "small")
    return 1e6 * max((frequencies[word] for word in frequencies.keys() & words), default=0.0)


@cache
def function_words(language: str) -> frozenset[str]:
    """The commonest words stand in for a list of articles, pronouns, prepositions and auxiliaries."""
    return frozenset(list(_frequencies(language, "small"))[:_FUNCTION_WORDS])


def likeliest_language(text: str, languages: list[str]) -> tuple[str, float]:
    """Of these, the one in which the most words are commonest; and the share of those words."""
    words, votes = WORD.findall(text[:2000]), dict.fromkeys(languages, 0)
    for word in words:
        if (best := max((per_million(word, each), each) for each in languages))[0]:
            votes[best[1]] += 1
    return (winner := max(votes, key=votes.__getitem__)), votes[winner] / max(len(words), 1)


def is_content(word: str, language: str) -> bool:
    return len(word) > 1 and word.isalpha() and word.casefold() not in function_words(language)


def is_name(word: str, source_language: str, language: str) -> bool:
    """For a capitalised word without its source: a name is about as common in the source language as in its own."""
    ours, theirs = per_million(word, language, rare=True), per_million(word, source_language, rare=True)
    return not word.istitle() or (theirs > 0.3 * ours and word.casefold() not in function_words(language))


@lru_cache(65536)
def stem(word: str, language: str) -> str:
    import snowballstemmer

    word = word.lower()
    return str(snowballstemmer.stemmer(_STEMMERS[language]).stemWord(word)) if language in _STEMMERS else word


def guess_letter(before: str, after: str, language: str) -> str:
    """The letter that makes the commonest word of `before` + letter + `after`; or ''."""
    letters = _RARE_LETTERS if before else _RARE_LETTERS.replace("ß", "").upper()
    # A compound is rarely listed, but its first part is. A lone letter must be a very common word.
    for length in range(len(after), min(len(after), 1) - 1, -1):
        for rare in (False, True):
            score, letter = max((per_million(before + each + after[:length], language, rare), each) for each in letters)
            if score > (1000 if not before + after else 0 if length == len(after) else 1):
                return letter
    return ""


def lemma(word: str, language: str) -> str:
    """One key for a noun's forms. English only loses its plural: a stemmer would join "contract" and "contracting"."""
    if language != "en":
        return stem(word, language)
    word = word.lower()
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-3] + "y" if word.endswith("ies") else word[:-1]
    return word[:-1] if word.endswith(("che", "she", "sse", "xe", "use")) else word


def fold(word: str) -> str:
    """Without case or accents, which plurals add: Knopf, Knöpfe."""
    return regex.sub(r"\p{Mn}", "", unicodedata.normalize("NFD", word.casefold()))
