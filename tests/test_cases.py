"""The faults that Emenda must never have, each in several wordings."""

import re
from collections import Counter
from datetime import UTC, datetime
from itertools import product

import pytest
from conftest import MODEL, correct

from engine import Context, Pair, Translator
from engine.decoding.search import follow
from engine.errors import StorageError
from engine.memory.entry import Selection
from engine.policies import table
from engine.text.attempt import Attempt
from engine.text.plain import Plain

POLICIES = [name for name, policy in table.POLICIES.items() if not policy.needs_weights]


def words(text):
    return re.findall(r"\w+", text)


@pytest.mark.parametrize("with_draft", [True, False])
def test_a_new_term_outweighs_many_old_entries(translator, with_draft):
    translator.import_pairs(
        Pair(f"Open the Dashboard for team {n}.", f"Öffnen Sie das Dashboard für Team {n}.") for n in range(1, 31)
    )
    draft = translator.translate("Close the Dashboard.") if with_draft else None
    translator.learn("Close the Dashboard.", "Schließen Sie die Leitwarte.", draft=draft)
    assert translator.translate("Open the Dashboard for team 31.").text == "Öffnen Sie die Leitwarte für Team 31."


@pytest.mark.parametrize("with_draft", [True, False])
def test_a_term_reaches_a_different_sentence_alone(translator, with_draft):
    draft = translator.translate("Replace the gasket every year.") if with_draft else None
    translator.learn("Replace the gasket every year.", "Ersetzen Sie den Dichtring jedes Jahr.", draft=draft)
    text = translator.translate("Oil may leak if the gasket is cracked.").text
    assert "Dichtring" in text
    assert not {"Ersetzen", "Jahr"} & set(words(text))


def test_the_memory_works_without_being_switched_on():
    source, target = "The hatch is open.", "Die Einstiegsluke steht offen."
    with Translator.open(source="en", target="de") as translator:
        translator.learn(source, target)
        assert translator.translate(source).text == target
    with Translator.open(source="en", target="de") as translator:
        assert translator.translate(source).text == target
    translator.memory.place.write_bytes(translator.memory.place.read_bytes()[:5000])
    with pytest.raises(StorageError, match="damaged"):
        Translator.open(source="en", target="de")


def test_unrelated_text_is_left_alone(translator):
    sources = [
        "My sister bakes bread on Sundays.",
        "The children laughed at the clown.",
        "We spent our holiday in Italy.",
    ]
    before = [translator.translate(source).text for source in sources]
    parts = [("seal", "die Dichtung"), ("impeller", "das Laufrad"), ("shaft", "die Welle"), ("bearing", "das Lager")]
    verbs = [("Check", "Prüfen"), ("Clean", "Reinigen"), ("Grease", "Fetten"), ("Replace", "Ersetzen"), ("Oil", "Ölen")]
    translator.import_pairs(
        Pair(f"{verb} the {part} of the pump every {n} days.", f"{wort} Sie {teil} der Pumpe alle {n} Tage.")
        for (verb, wort), (part, teil), n in product(verbs, parts, range(10, 20))
    )
    assert [translator.translate(source).text for source in sources] == before


def test_removing_one_entry(open_translator, emenda, tmp_path):
    translator = open_translator()
    first = translator.translate("Press the green button.").text
    correct(translator, "Press the green button.", "Drücken Sie den grünen Knpof.")
    correct(translator, "Wait a moment.", "Bitte kurz warten.")
    (found,) = translator.memory.entries(Selection(text="Knpof"))
    translator.forget(found.id)
    for each in (translator, open_translator()):
        assert each.translate("Press the green button.").text == first
        assert each.memory.matches("Press the green button.") == []
        assert each.translate("Wait a moment.").text == "Bitte kurz warten."
    for name in ("out.tsv", "out.jsonl"):
        emenda("memory", "export", name, "--memory", "acme.db")
        assert "Bitte kurz warten." in (tmp_path / name).read_text()
    assert not any(b"Knpof" in path.read_bytes() for path in tmp_path.iterdir() if path.is_file())


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("KEEP THE DOOR CLOSED AT ALL TIMES.", "TÜR"),
        ("DO NOT DRINK THE WATER", "WASSER"),
        ("SAVE {file} EVERY DAY!", "TAG"),
    ],
)
def test_capitals(plain, source, wanted):
    text = plain.translate(source).text.replace("{file}", "")
    assert text.isupper()
    assert wanted in text
    assert not set(words(source)) & set(words(text))


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("Your parcel has arrived 📦 Enjoy your day 👩🏽‍🔧", ["Paket", "📦", "Tag", "👩🏽‍🔧"]),
        ("🇩🇪 We ❤️ our customers. Press 1️⃣ for help.", ["🇩🇪", "❤️", "Kunden", "1️⃣", "Hilfe"]),
        ("The soup is hot. The cat is asleep. We leave on Friday.", ["heiß", "Katze", "Freitag"]),
        ("Is it raining? Take an umbrella! The train leaves at noon.", ["?", "schirm", "Zug"]),
        (
            "Write to help@example.org or call +44 20 7946 0123 to claim your €45.",
            ["help@example.org", "+44 20 7946 0123", "45", "€"],
        ),
        (
            "See https://example.org/a_b?c=1&d=~e or C:\\Temp\\x.txt today.",
            ["https://example.org/a_b?c=1&d=~e", "C:\\Temp\\x.txt"],
        ),
        ("Moved %1$s to {folder}, %2$d files remain.", ["%1$s", "{folder}", "%2$d", "Dateien"]),
        (
            "Run `make -j4` with --dry-run for {{user}} and %(count)d friends.",
            ["`make -j4`", "--dry-run", "{{user}}", "%(count)d"],
        ),
        ("Add ½ cup of water to 5 m² of soil at ≥ 30 °C…", ["½", "Wasser", "m²", "≥", "…"]),
        ("Señor Núñez met Özil in 北京.", ["Núñez", "Özil", "北京"]),
        ("Oil is expensive.", ["Öl"]),
        ("It costs $1,250.50 and holds 0.5 l; see section 4.2.", ["1.250,50", "0,5 l", "4.2"]),
    ],
)
def test_text_survives_the_model(plain, source, wanted):
    text = plain.translate(source).text
    assert [text.count(each) for each in wanted] == [1] * len(wanted), text
    assert sorted(wanted, key=text.index) == wanted


@pytest.mark.parametrize("policy", POLICIES)
def test_no_repetition(open_translator, policy):
    translator = open_translator(policy=policy)
    for _ in range(2):
        for source in ("gradually", "no no no", "very"):
            drafted = words(translator.translate(source).text)
            assert 0 < len(drafted) <= 6
            assert max(Counter(drafted).values()) <= 3
        assert translator.translate("-----").text == "-----"
        translator.learn("very very slowly", "sehr sehr langsam")


def test_a_very_long_sentence_is_translated_whole(plain):
    clauses = [f"the technician shall inspect the pump in hall {n} before the end of the week" for n in range(101, 141)]
    text = plain.translate(", and ".join(clauses) + ".").text
    assert re.findall(r"\d+", text) == [str(n) for n in range(101, 141)]


@pytest.mark.parametrize(("language", "count", "last"), [("de", 6, "Sonntag"), ("fr", 5, "dimanche")])
def test_a_translation_that_outgrows_the_model_is_finished(language, count, last):
    """Its translation is longer than T5 will write. In French, only the first try shows that."""
    parts = ["hoses", "valves", "gaskets", "filters", "bearings", "sensors"][:count]
    source = ", ".join(f"the {part} are thoroughly inspected and then lubricated by our staff" for part in parts)
    with Translator.open("m.db", source="en", target=language, model=MODEL) as translator:
        draft = translator.translate(f"{source}, and the shop is closed on Sunday.")
    assert last in draft.text[-30:]
    assert draft.text.index(".") == len(draft.text) - 1


@pytest.mark.parametrize(
    ("source", "pattern"),
    [
        ("if you are allergic to milk,", "wenn .*,"),
        ("you can close the window;", "Sie .*;"),
        ("water and bread", "Wasser.*"),
    ],
)
def test_a_clause_stays_a_clause(plain, source, pattern):
    assert re.fullmatch(pattern, plain.translate(source).text)


def test_a_learnt_word_may_end_in_a_letter_that_the_model_lacks(translator):
    correct(translator, "The tax offices check the data.", "Die FÄ prüfen die Daten.")
    correct(translator, "He wrote to the tax offices.", "Er schrieb an die FÄ.")
    correct(translator, "The data are kept in the tax offices.", "Die Daten liegen in den FÄ.")
    text = translator.translate("The forms will be carefully checked in the tax offices.").text
    assert re.search(r"den FÄ( [^\W\d]+)+\.$", text), text


def test_the_translators_apostrophe_is_kept_to():
    with Translator.open("fr.db", source="en", target="fr", model=MODEL) as translator:
        first = correct(translator, "Open the device.", "Ouvrez l’appareil.")
        correct(translator, "Check the oil.", "Vérifiez l’huile.")
        source = "The water at the school is cold."
        assert re.fullmatch(r"L’eau .* l’école .*", translator.translate(source).text)
        assert re.fullmatch(r"L'eau .* l’école .*", translator.translate(source, prefix="L'eau ").text)
        translator.forget(first.id)
        assert "l'école" in translator.translate(source).text


def test_the_newest_quotation_marks_are_kept_to(translator):
    for number, (opening, closing) in enumerate(["»«"] * 2 + ["„“"] * 4, 1):
        translator.learn(f'Open "%s" in step {number}.', f"Öffnen Sie {opening}%s{closing} in Schritt {number}.")
        if number in (2, 6):
            assert f"{opening}%d{closing}" in translator.translate('Yesterday nobody could find "%d" anywhere.').text


def test_the_memory_decides_what_follows_a_number(translator):
    for n in (11, 24, 36):
        translator.learn(f"Check pump {n}, see page {n}0.", f"Pumpe {n} prüfen (siehe Seite {n}0).")
    drafts = [translator.translate(f"Check pump 7, see page {n}{end}").text for n in (5, 19, 48) for end in ".,"]
    assert [(text.count("("), text.count(")")) for text in drafts] == [(1, 1)] * 6, drafts


@pytest.mark.parametrize(
    ("source", "written", "closed"),
    [
        ("Check it, see page 19.", "Prüfen (siehe Seite 19.", "Prüfen (siehe Seite 19)."),
        ("Check it (see page 19.", "Prüfen (siehe Seite 19.", "Prüfen (siehe Seite 19."),
    ],
)
def test_a_bracket_is_closed_unless_the_source_leaves_it_open(plain, source, written, closed):
    drafter, vocabulary = plain._drafter(plain.model), plain.model.vocabulary
    (sentence,) = drafter.sentences(Plain.of(source))
    found = follow(drafter.batch([sentence]), drafter.policy, (*vocabulary.write(written), vocabulary.end))
    assert Attempt(sentence, found).rendering.text == closed


@pytest.mark.parametrize("source", ["The kettle is hot.", "The room is clean.", "Breakfast is late."])
def test_an_invention_is_replaced_or_marked(plain, source):
    draft = plain.translate(source)
    assert draft.doubts or re.search("heiß|sauber|spät", draft.text)


@pytest.mark.parametrize(
    "source", ["<b>S</b>ave the document.", "Save the docu<i>ment</i>.", "<b>Save the document.</b>"]
)
def test_a_tag_inside_a_word(plain, source):
    text = plain.translate(source).text
    assert re.sub("</?[bi]>", "", text) == plain.translate("Save the document.").text
    assert re.fullmatch(r"[^<]*<([bi])>[^<]+</\1>[^<]*", text)


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("Click <b>Save</b> to keep your changes.", "<b>Speichern</b>"),
        ('Press the <a href="x.html">green button</a> twice.', '<a href="x.html">grüne Taste</a>'),
        ("You must <i>close</i> the <b>window</b> before you leave.", "<b>Fenster</b>"),
        ("You must <i>close</i> the <b>window</b> before you leave.", "<i>schließen</i>"),
    ],
)
def test_tags_follow_their_words(plain, source, wanted):
    assert wanted in plain.translate(source).text


def test_numbers_come_from_the_source(translator):
    correct(translator, "Each pen holds 300 IU in 0.5 mL.", "Jeder Pen enthält 300 I.E. in 0,5 ml.")
    assert translator.translate("Each pen holds 450 IU in 0.75 mL.").text == "Jeder Pen enthält 450 I.E. in 0,75 ml."


@pytest.mark.parametrize("policy", POLICIES)
def test_no_number_or_name_comes_from_a_neighbour(open_translator, policy):
    translator = open_translator(policy=policy)
    for n in range(5):
        translator.learn("Send 120 crates to Brinkmann.", "Liefern Sie 120 Kisten an Brinkmann.", segment=n)
    text = translator.translate("Send 85 crates to Oakley.").text
    assert {"85", "Oakley"} <= set(words(text))
    assert not {"120", "Brinkmann"} & set(words(text))


def test_no_character_is_lost_in_what_is_learnt(translator):
    for n, part in enumerate(("valve", "filter")):
        correct(translator, f"Note: grease the {part} daily.", f"Hinweis\u00a0→ {('Ventil', 'Filter')[n]} täglich ölen")
    text = translator.translate("Note: grease the motor daily.").text
    assert text.startswith("Hinweis\u00a0→ ")
    assert {"Motor", "Ventil", "Filter"} & set(words(text)) == {"Motor"}
    for part in ("engine", "pump", "gear"):
        assert not {"Ventil", "Filter"} & set(words(translator.translate(f"Note: grease the {part} daily.").text))


def test_one_source_with_two_meanings(translator):
    for key, target in (("button", "Öffnen"), ("status", "Offen")):
        translator.learn("Open", target, context=Context(key))
    assert [translator.translate("Open", context=Context(key)).text for key in ("button", "status")] == [
        "Öffnen",
        "Offen",
    ]


@pytest.mark.parametrize("date", [datetime(2019, 1, 1, tzinfo=UTC), None])
def test_an_old_import_does_not_outrank_a_confirmation(translator, date):
    translator.learn("Send the form.", "Senden Sie den Vordruck.")
    translator.import_pairs([Pair("Send the form.", "Senden Sie das Formular.", date=date)])
    assert translator.translate("Send the form.").text == "Senden Sie den Vordruck."
    assert "Senden Sie das Formular." in [match.entry.target for match in translator.memory.matches("Send the form.")]


@pytest.mark.parametrize("slip", ["Knpof", "Knopff", "Schaltre", "Druckknpof"])
def test_a_slip_is_not_a_term(translator, slip):
    correct(translator, "Press the green button.", f"Drücken Sie den grünen {slip}.")
    assert translator.memory.terms() == []
    assert slip not in translator.translate("The red button stops the machine.").text
