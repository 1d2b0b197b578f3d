"""The little grammar that terms need: what marks a noun, and which words around one change with it.

A language without a row here still gets its glossary terms, uninflected, and learns terms too.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import regex

from engine.models.vocabulary import Span
from engine.text.lexicon import WORD, is_content, lemma, per_million, stem


@dataclass(frozen=True)
class Grammar:
    articles: str = ""
    """Families, split by semicolons, of the forms that differ only in gender, number or case."""
    endings: str = "s"
    """That a noun may take."""
    adjective_endings: str = ""
    """Of adjectives and determiners that stand before the noun."""
    capitalises_nouns: bool = False
    linkers: str = ""
    """Function words that may stand inside a term."""

    @cached_property
    def article_forms(self) -> set[str]:
        return {form for family in self.families for form in family}

    @cached_property
    def families(self) -> list[list[str]]:
        return [[form.strip() for form in family.split(",")] for family in self.articles.split(";") if family]


GRAMMARS = {
    "en": Grammar("the; a, an; your; each; every; any; its; their; our; my; his; these; those; no", "s es"),
    "de": Grammar(
        "der, die, das, den, dem, des; im, in der, in den; zum, zur, zu den; am, an der, an den; vom, von der, von den;"
        "beim, bei der, bei den; ins, in die, in den;"
        + ";".join(
            ", ".join(root + ending for ending in ("", "e", "en", "em", "er", "es"))
            for root in ("ein", "kein", "mein", "dein", "sein", "ihr", "unser")
        )
        + "; dieser, diese, dieses, diesen, diesem; jeder, jede, jedes, jeden, jedem",
        "e en n r s es er ern se",
        "e en er es em",
        capitalises_nouns=True,
    ),
    "fr": Grammar(
        "le, la, l', les; un, une; du, de la, de l', des; au, à la, à l', aux; ce, cet, cette, ces; son, sa, ses;"
        "mon, ma, mes; votre, vos; notre, nos; leur, leurs; chaque",
        "s x",
        linkers="de d à en",
    ),
    "es": Grammar(
        "el, la, los, las; un, una; del, de la; al, a la; este, esta, estos, estas; su, sus; cada", "s es", linkers="de"
    ),
    "it": Grammar(
        "il, lo, la, l', i, gli, le; un, uno, una, un'; del, dello, della, dell', dei, degli, delle",
        "",
        linkers="di d da",
    ),
    "pt": Grammar(
        "o, a, os, as; um, uma; do, da, dos, das; no, na, nos, nas; este, esta; seu, sua", "s es", linkers="de"
    ),
    "nl": Grammar("de, het; een; deze, dit; uw", "s en"),
    "ro": Grammar("un, o; unui, unei; acest, această", "ul ului e i le lor uri", linkers="de"),
}
_ENGLISH_LEADS = (
    r"the|an?|your|each|every|any|all|some|its|their|our|my|his"
    r"|this|these|those|no|of|in|on|for|with|from|at|two|three|\d+"
)
_ENGLISH_MODIFIERS = frozenset(["new", "first", "last", "other", "good", "right", "same", "next", "old", "two"])
_ENGLISH_LABEL = r" (?:\d(?:[\w.-]*\w)?|\p{Lu}\d*)"
"""What tells one of a kind from the others: crate 7, valve B2."""
_ENGLISH_AUXILIARY = r" (?:is|was|has|does|must|may|can|cannot|could|will|should|shall)(?:n['’]t)?\b"
_ENGLISH_CLAUSE_START = r"(?:^|[,;:(]|\b(?:if|when|while|because|until|unless|once|after|before))\s*$"
_ENGLISH_FRONTED = r"\w+ing|below|above|here|today|next|none|neither|either|(?:any|every|some|no)(?:one|body)|whatever"
"""These also stand before a verb, and name no thing: "Below is a list"."""
_ENGLISH_PREPOSITIONS = r"under|within|without|between|against|during|upon|across|among|towards?|via|per|above|below"
"""Those too rare to count as function words."""
_GERMAN_OTHER_CAPITAL = regex.compile(
    r"(?:Ihnen|Ihre?[mnrs]?)\b|(?<=^[\W\d]*|[.!?:] )\w+(?:(?:lich|mals|falls|erweise)\b|e[mnrs]? \p{Lu}\p{Ll}{2})"
)
"""A polite pronoun, or an adverb, adjective or verb that opens a sentence."""
_OTHER = Grammar(endings="")


def grammar(language: str) -> Grammar:
    return GRAMMARS.get(language, _OTHER)


def article_before(text: str, offset: int, language: str) -> tuple[int, list[str]] | None:
    """Where the article that ends just before `offset` begins, and its family."""
    before = text[max(offset - 12, 0) : offset].lower().replace("’", "'")
    found = [
        (offset - len(spelt), family)
        for family in grammar(language).families
        for form in family
        if before.endswith(spelt := form if form.endswith("'") else form + " ")
        and not before[: -len(spelt)][-1:].isalnum()
    ]
    return min(found, key=lambda each: each[0], default=None)


def is_noun_phrase(text: str, span: tuple[int, int], language: str) -> bool:
    """By its capital in German, and elsewhere by the words around it. True where the language is not known."""
    rules, words = grammar(language), WORD.findall(text[slice(*span)])
    if rules.capitalises_nouns:
        is_capital = words[-1][0].isupper() and all(word[0].islower() for word in text[slice(*span)].split()[:-1])
        return is_capital and not _GERMAN_OTHER_CAPITAL.match(text, span[0])
    if language == "en":
        return _is_english_noun_phrase(text[: span[0]], words, text[span[1] :])
    before = WORD.findall(text[: span[0]].lower())[-1:]
    is_introduced = not before or before[0] in rules.linkers.split() or before[0].isdigit()
    return rules is _OTHER or is_introduced or bool(article_before(text, span[0], language))


def _is_english_noun_phrase(before: str, words: list[str], after: str) -> bool:
    """It follows a determiner or a preposition, perhaps with modifiers between, or does without one."""
    following = regex.match(r"[ -](\w+)", after)
    if regex.search(rf"(?:[^e]ed|[^pbo]ly|^(?:{_ENGLISH_PREPOSITIONS}))$", words[-1]) or (
        following and after[0] == "-"
    ):
        return False
    if regex.search(r"\b(?:shall|must|may|cannot|could|should)(?: not)? $", before):
        return False
    if not {"of", "for"}.isdisjoint(words[1:-1]) or _needs_no_article(before, words[-1], after):
        return True
    if not before.strip():
        return lemma(words[-1], "en") != words[-1].lower() and words[-1].endswith("s")
    lead = regex.search(rf"\b({_ENGLISH_LEADS}) ((?:[\w-]+ ){{0,2}})$", before.lower())
    modifiers = lead[2].split() if lead else []
    if not lead or not all(is_content(word.replace("-", ""), "en") or word in _ENGLISH_MODIFIERS for word in modifiers):
        return False
    if words[0].endswith("ing") and not article_before(before, lead.end(1) + 1, "en"):
        return False  # by clicking, for improving
    # "The pump leaks" has the look of "the pump seals", unless the sentence has had its verb.
    return not (
        modifiers and lead.start() == 0 and words[-1].endswith("s") and not regex.match(r" (?:are|were|have)\b", after)
    )


def _needs_no_article(before: str, last_word: str, after: str) -> bool:
    """A bare subject ("Pressure is low"), or a thing with a label ("Check crate 7.")."""
    if regex.fullmatch(_ENGLISH_FRONTED, last_word, regex.I):
        return False
    if regex.search(_ENGLISH_CLAUSE_START, before, regex.I):
        return bool(regex.match(rf"(?:{_ENGLISH_LABEL})?{_ENGLISH_AUXILIARY}|{_ENGLISH_LABEL}:", after))
    is_verb = last_word.endswith("s") or regex.search(rf"(?:{_ENGLISH_AUXILIARY}| to| not| you| we| and| or) $", before)
    return not is_verb and bool(regex.match(rf"{_ENGLISH_LABEL}(?:[.,;:!?)](?!\d)|$|{_ENGLISH_AUXILIARY})", after))


@lru_cache(4096)
def term_forms(term: str, language: str, in_own_number: bool) -> list[str]:
    """The forms of a term that fit a source in the same number as the one it was given for, or in the other."""
    words = list(WORD.finditer(term))
    if not words or (language == "de" and not words[-1][0][0].isupper()):
        return [term]
    head = words[-1 if language in ("de", "en", "nl") else 0]
    others = [term[: head.start()] + form + term[head.end() :] for form in _noun_forms(head[0], language)[1:]]
    if not in_own_number:
        return others + [term] * (not others or term.endswith(("er", "el", "en", "s", "x")))
    cases = ("s", "es", "n", "r") if language == "de" else ()
    return [term, *(form for form in others if form.removeprefix(term) in cases or term.removeprefix(form) in cases)]


def _noun_forms(word: str, language: str) -> list[str]:
    """The word, then the other forms that it may have."""
    endings = grammar(language).endings.split()
    roots = [word, *(word.removesuffix(ending) for ending in endings if word.endswith(ending) and len(word) > 4)]
    if language == "de":
        umlauts = {"a": "ä", "o": "ö", "u": "ü", "au": "äu", "ä": "a", "ö": "o", "ü": "u", "äu": "au"}
        roots += [
            regex.sub(r"([aä]u|[aouäöü])(?=[^aeiouäöü]+(?:e[lrn])?$)", lambda v: umlauts[v[0]], root) for root in roots
        ]
    forms = [root + ending for root in roots for ending in ["", *endings]]
    return list(dict.fromkeys([word, *(form for form in forms if _is_form(form, word, language))]))


def _is_form(form: str, word: str, language: str) -> bool:
    """A compound inflects as its last part does, so that is looked up."""
    if stem(form, language) != stem(word, language) and form != word + "s":
        return False
    cut = next(
        (cut for cut in range(max(len(word) - 3, 1)) if per_million(word[cut:], language, rare=True) > 0.3), None
    )
    return (
        cut is None or per_million(form[cut:], language, rare=True) > per_million(word[cut:], language, rare=True) / 150
    )


def is_in_name(text: str, span: Span) -> bool:
    """Capitalised beside another such word, in a sentence that is no heading: Louisiana State Police."""
    before, after = (
        regex.search(r"(?<=\w,? )\p{Lu}\w+ $", text[: span[0]]),
        regex.match(r" \p{Lu}\p{Ll}", text[span[1] :]),
    )
    is_heading = not regex.search(r"\b\p{Ll}{5}", text)
    return text[slice(*span)].istitle() and not is_heading and bool(before or (after and span[0]))
