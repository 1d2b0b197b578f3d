import re
from collections import Counter

import pytest
from conftest import EN_DE
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.decoding.loops import repeats
from engine.encoding import lessons_of
from engine.errors import InputError
from engine.languages import LanguagePair
from engine.text.numbers import check_numbers
from engine.text.plain import Plain
from engine.text.spans import Kind, find_protected

CODES = ["{name}", "%s", "%1$d", "https://example.org/a", "📦", "<br/>", '<x id="1"/>', "`a|b`"]
WORDS = ["the", "pump", "is", "open.", "Close", "IT", "3.5", "Ölmann,", "now!", "—", "\n", "≥", "e.g.", "(a)"]
marked_up = st.recursive(
    st.sampled_from(CODES + WORDS * 2),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=5).map(" ".join)
        | st.builds("<{0}>{1}</{0}>".format, st.sampled_from("biu"), inner)
    ),
    max_leaves=12,
)


@pytest.mark.parametrize(
    ("source", "draft", "expected"),
    [
        ("Take 2.5 mg.", "Nehmen Sie 2.5 mg.", "Nehmen Sie 2,5 mg."),
        ("It weighs 12,000 kg.", "Es wiegt 12,000 kg.", "Es wiegt 12.000 kg."),
        ("It weighs 12,000 kg.", "Es wiegt 12\u00a0000 kg.", "Es wiegt 12\u00a0000 kg."),
        ("It weighs 12000 kg.", "Es wiegt 12,000 kg.", "Es wiegt 12000 kg."),
        ("Add 1.250 mg.", "Plus 1.250 mg.", "Plus 1,250 mg."),
        ("Add 1.5 mg.", "Plus 15 mg.", "Plus 1,5 mg."),
        ("See sections 4.2 and 4.4.", "Siehe 4,2 und 4,4.", "Siehe 4.2 und 4.4."),
        ("By Article 21.5 of the Act.", "Nach Artikel 21.5 des Akts.", "Nach Artikel 21.5 des Akts."),
        ("See Table 2.1 to be sure.", "Siehe Tabelle 2,1.", "Siehe Tabelle 2.1."),
        ("See clause 3.1 second sentence.", "Siehe Ziffer 3,1 Satz 2.", "Siehe Ziffer 3.1 Satz 2."),
        ("Take 1.5 to 2.5 mg.", "Nimm 1.5 bis 2.5 mg.", "Nimm 1,5 bis 2,5 mg."),
        ("Use Python 3.11.", "Nimm Python 3,11.", "Nimm Python 3.11."),
        ("Of 8,866 people, 4,021 left.", "Von 8.866 gingen 4.011.", "Von 8.866 gingen 4.021."),
        ("Come at 3 p.m.", "Komm um 15 Uhr.", "Komm um 15 Uhr."),
        ("On 5/12/2019.", "Am 05.12.2019.", "Am 05.12.2019."),
    ],
)
def test_numbers_keep_their_value(source, draft, expected):
    check = check_numbers(source, draft, EN_DE)
    for start, end, text in sorted(check.edits, reverse=True):
        draft = draft[:start] + text + draft[end:]
    assert (draft, check.wrong) == (expected, False)


def test_a_lost_number_is_noticed():
    assert check_numbers("From 280 to 3571.", "Von 280.", EN_DE).wrong


@pytest.mark.parametrize("text", ["Save 50% on shoes", "and/or", "a < b > c", "well-known e.g. A/B", "5 - 3", "$5"])
def test_ordinary_text_is_not_protected(text):
    assert find_protected(text) == []


@pytest.mark.parametrize(("tokens", "expected"), [([1, 2, 3], 1), ([1, 2, 2], 2), ([9, 1, 2, 1, 2, 1, 2], 3)])
def test_repeats(tokens, expected):
    assert repeats(tokens) == expected


@given(marked_up | st.text())
def test_markup_comes_out_and_goes_back(text):
    plain = Plain.of(text)
    if all(mark.kind is not Kind.BLOCK for mark in plain.marks):
        assert plain.original(0, len(plain.text), plain.marks) == text


@settings(max_examples=60)
@given(marked_up)
def test_a_draft_has_the_codes_of_its_source_well_nested(plain, source):
    text = plain.translate(source).text
    assert [text.count(code) for code in CODES] == [source.count(code) for code in CODES]
    tags = re.findall("</?[biu]>", text)
    assert Counter(tags) == Counter(re.findall("</?[biu]>", source))
    rest = "".join(tags)
    for _ in tags:
        rest = re.sub(r"<(\w)></\1>", "", rest)
    assert rest == ""


@settings(max_examples=60)
@given(marked_up, marked_up, st.integers(1, 40))
def test_a_completion_starts_with_its_prefix(plain, source, typed, length):
    assert plain.translate(source, prefix=typed[:length]).text.startswith(typed[:length])


@settings(max_examples=40)
@given(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1).filter(str.strip), marked_up
)
def test_any_text_can_be_learnt_and_drafted(tmp_path_factory, model, odd, ordinary):
    from engine import Translator
    from engine.memory.memory import Memory

    with Translator(Memory(tmp_path_factory.mktemp("any") / "m.db", EN_DE), model) as translator:
        for source, target in ((odd, f"a{ordinary}"), (f"b{ordinary}", odd)):
            translator.learn(source, target, draft=translator.translate(source))
            assert translator.translate(source).text == target


@pytest.mark.parametrize(
    ("source", "prefix", "expected"),
    [
        ("Oil is hot.", "Ö", "Öl ist heiß."),
        ("Close the window.", "Schließen Sie das Fen", "Schließen Sie das Fenster."),
        ("The soup is hot. We leave on Friday.", "Die Suppe ist warm. Wir", "Freitag."),
        ("Click <b>Save</b>.", "Klicken Sie auf <", "Klicken Sie auf <b>Speichern</b>."),
        ("Go to https://example.org/a.", "Gehen Sie zu http", "Gehen Sie zu https://example.org/a."),
    ],
)
def test_completion(plain, source, prefix, expected):
    text = plain.translate(source, prefix=prefix).text
    assert text.startswith(prefix)
    assert text.endswith(expected)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (
            "It is late. Go home.",
            "Es ist spät. Geh heim.",
            [("It is late.", "Es ist spät."), ("Go home.", "Geh heim.")],
        ),
        ("It is late. Go home.", "Es ist spät, geh heim.", [("It is late. Go home.", "Es ist spät, geh heim.")]),
        ("Copy {a} to <b>{b}</b>.", "Nach <b>{b}</b> {a} kopieren.", [("Copy X1 to X2.", "Nach X2 X1 kopieren.")]),
        ("CLOSE THE WINDOW", "DAS FENSTER ZUMACHEN", [("Close the window", "Das Fenster zumachen")]),
    ],
)
def test_what_is_learnt_is_what_the_model_would_see(model, source, target, expected):
    assert [(each.sentence.shown, each.text) for each in lessons_of(model, EN_DE, source, target)] == expected


def test_a_pair_longer_than_the_model_is_learnt_in_parts(model):
    lessons = lessons_of(model, EN_DE, "the red pump, " * 400, "die rote Pumpe, " * 400)
    assert sum(lesson.text.count("Pumpe") for lesson in lessons) == 400
    assert max(len(lesson.target) for lesson in lessons) <= model.spec.max_tokens


def test_a_segment_past_the_limit_is_refused(plain):
    with pytest.raises(InputError, match="limit is 20,000"):
        plain.translate("word " * 5000)


@pytest.mark.parametrize(
    ("memory", "job", "accepted"),
    [
        (("en-US", "fr-FR"), ("EN_gb", "FR_fr"), True),
        (("en", "fr-FR"), ("en", "fr"), True),
        (("en", "fr-FR"), ("en", "fr-CA"), False),
    ],
)
def test_language_tags(memory, job, accepted):
    assert LanguagePair.of(*memory).accepts(LanguagePair.of(*job)) == accepted
