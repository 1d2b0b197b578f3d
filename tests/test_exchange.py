"""Memories and glossaries in and out, checks and counts."""

import json
import re
from pathlib import Path

import pytest
from conftest import EN_DE
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from samples import tmx, xliff1

from engine import Context, Pair, Term
from engine.errors import InputError
from engine.memory.entry import Entry, Kind
from engine.terms.termbase import Termbase
from workbench.checks.rules import check_segment
from workbench.formats import tmx as tmx_format
from workbench.formats.document import Segment
from workbench.formats.glossary import read_glossary
from workbench.formats.pairs import read_pairs
from workbench.stats import count_words

NO_MODEL = ("--memory", "m", "--model", "none")
STATUS = '<tig><term>{}</term><termNote type="administrativeStatus">{}Term-admn-sts</termNote></tig>'
SCREEN = f"""<martif xml:lang="en"><text><body><termEntry>
<langSet xml:lang="en"><tig><term>screen</term></tig><tig><term>display</term></tig></langSet>
<langSet xml:lang="de">{STATUS.format("Schirm", "deprecated")}{STATUS.format("Bildschirm", "preferred")}
{STATUS.format("Monitor", "admitted")}</langSet></termEntry></body></text></martif>"""


def test_a_failed_import_changes_nothing(emenda):
    whole = tmx({"en": "Good evening.", "de": "Guten Abend."}, {"en": "Good night.", "de": "Gute Nacht."})
    Path("cut.tmx").write_text(whole[: whole.index("Gute N")])
    emenda("memory", "add", "Yes", "Ja", "--from", "en", "--to", "de", *NO_MODEL)
    before = emenda("memory", "list").stdout
    for memory in ("m", "new", "m"):
        assert "cut.tmx, line 3" in emenda("memory", "import", "cut.tmx", "--memory", memory, ok=False).stderr
    assert emenda("memory", "list").stdout == before


def test_an_old_import(translator):
    translator.learn("Send the form.", "Senden Sie den Vordruck.")
    Path("a.tmx").write_text(tmx({"en": "Send the form.", "de": "Senden Sie das Formular."}), "utf-16")
    translator.import_pairs(read_pairs(Path("a.tmx")).pairs)
    assert translator.translate("Send the form.").text == "Senden Sie den Vordruck."
    old = translator.matches("Send the form.")[1].entry
    assert (old.target, old.date.year, old.author) == ("Senden Sie das Formular.", 2019, "ab")


def test_languages_regions_and_what_was_skipped(emenda):
    units = [
        {"EN-us": "One", "fr_FR": "Un", "de": "Eins"},
        {"en-GB": "Two", "fr": "Deux"},
        {"en": "Car", "fr-CA": "Char"},
    ]
    Path("a.tmx").write_text(tmx(*units, {"en": "Four"}, {"en": "Five", "fr": " "}))
    assert "Choose two with --from and --to" in emenda("memory", "import", "a.tmx", *NO_MODEL, ok=False).stderr
    done = emenda("memory", "import", "a.tmx", "--to", "fr-FR", *NO_MODEL)
    assert "imported 2 pairs" in done.stdout
    assert all(
        each in done.stderr
        for each in ("1 in fr-ca rather than fr-FR", "(line 4)", "1 without text in", "1 with an empty")
    )
    assert "1 pair into m; 2 already there" in emenda("memory", "import", "a.tmx", "--any-region", *NO_MODEL).stdout
    emenda("memory", "export", "out.tmx", "--memory", "m")
    assert "imported 0 pairs into m; 3 already there" in emenda("memory", "import", "out.tmx", *NO_MODEL).stdout


TEXT = st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0") | st.sampled_from('<>&"\r\n'), max_size=8
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.tuples(TEXT, TEXT, TEXT))
def test_any_text_and_codes_come_back_from_tmx(parts):
    assume(not re.search(r"</?(br)?[123]/?>", "".join(parts)))  # the numbers of its own codes
    source, target = "a{}<1>{}</1><2/><br3/>{}z".format(*parts), "<br3/>{}<2/>{}<1>{}</1>".format(*parts)
    entry = Entry(source, target, context=Context("key", 1), id=1, kind=Kind.CONFIRMED, job=None, recorded=None)
    Path("a.tmx").write_bytes("".join(tmx_format.lines([entry], EN_DE)).encode())
    assert read_pairs(Path("a.tmx")).pairs == [entry.pair]


@pytest.mark.parametrize(
    ("known", "source", "wanted"),
    [
        (
            ("Click <b>Save</b> now.", "Jetzt <b>Sichern</b> drücken."),
            "Click <1>Save</1> now.",
            "Jetzt <1>Sichern</1> drücken.",
        ),
        (("Click <1>Save</1> now.", "Jetzt <1>Sichern</1> drücken."), "Click Save now.", "Jetzt Sichern drücken."),
        (("Close the window.", "Mach das Fenster zu."), "Close the <1>window</1>.", "Mach das <1>Fenster</1> zu."),
        (("Send <1/> to <2/>.", "An <2/> geht <1/>."), "Send <a/> to <b/>.", "An <b/> geht <a/>."),
    ],
)
def test_a_match_applies_across_different_codes(translator, known, source, wanted):
    entry = translator.learn(*known)
    draft = translator.translate(source)
    assert (draft.text, draft.match.id, draft.doubts) == (wanted, entry.id, ())


def test_a_code_that_clings_to_a_word_does_not_spoil_it(plain):
    assert plain.translate("<1/>The house<2/> is small.<3/>").text == "<1/>Das Haus<2/> ist klein.<3/>"
    assert plain.translate("The house<br1/>The window").text.split("<br1/>") == ["Das Haus", "Das Fenster"]


def findings(source, target, termbase=None, **facts):
    found = check_segment(Segment(source, **facts), target, EN_DE, termbase or Termbase(EN_DE, []))
    return [each.kind.upper() if each.is_error else each.kind for each in found]


def test_synonyms_and_forbidden_terms(translator):
    Path("a.tbx").write_text(SCREEN)
    translator.memory.add_terms(read_glossary(Path("a.tbx"), (None, None)).terms)
    termbase, source = translator.termbase(), "Clean the display."
    assert [term.target for term in termbase.find(source)[0].choices] == ["Bildschirm", "Monitor"]
    assert "Bildschirm" in translator.translate(source).text
    checked = [
        findings(source, f"Den {word} putzen.", termbase) for word in ("Bildschirm", "Monitor", "Schirm", "Kasten")
    ]
    assert checked == [[], [], ["TERMS", "terms"], ["terms"]]


def test_a_forbidden_word_is_never_proposed(translator):
    assert "Haus" in translator.translate("The house is small.").text
    translator.memory.add_terms([Term("house", "Haus", forbidden=True)])
    text = translator.translate("The house is small.").text
    assert "Haus " not in text
    assert "klein" in text


@pytest.mark.parametrize(
    "table",
    [
        "display\tSchirm\tforbidden\ndisplay\tBildschirm | Monitor\n",
        "Client terms\n\nEnglish;German;Status\ndisplay;Monitor;admitted\n"
        "display;Schirm;Deprecated\ndisplay;Bildschirm;preferred\n",
    ],
)
def test_glossaries_as_tables_and_back(emenda, table):
    Path("a.csv").write_text(table)
    emenda("terms", "import", "a.csv", "--memory", "m", "--from", "en", "--to", "de")
    for name in ("out.tbx", "out.tsv"):
        emenda("terms", "export", name, "--memory", "m")
        terms = read_glossary(Path(name), ("en", "de")).terms
        assert [(term.target, term.forbidden) for term in terms] == [
            ("Bildschirm", False),
            ("Monitor", False),
            ("Schirm", True),
        ]
    with pytest.raises(InputError, match="no text in fr"):
        read_glossary(Path("out.tbx"), ("en", "fr"))


@pytest.mark.parametrize(
    ("source", "target", "wanted"),
    [
        ("Open <1>it</1>.", "<1>Es</1> öffnen.", []),
        ("Open <1>it</1>.", "Es öffnen.", ["TAGS"]),
        ("Open <1>it</1>.", "</1>Es<1> öffnen.", ["TAGS"]),
        ("%s has %d", "%d hat %s", ["PLACEHOLDERS"]),
        ("%s has %d", "%2$d hat %1$s", []),
        ("Hi {name}", "Hallo {Name}", ["PLACEHOLDERS", "PLACEHOLDERS"]),
        ("Take 0.5 ml of 1,250 units", "Nimm 0,5 ml von 1.250 Einheiten", []),
        ("Take 0.5 ml", "Nimm 5 ml", ["NUMBERS"]),
        ("Take 0.5 ml", "Nimm 0.5 ml", ["numbers"]),
        ("Take 1,250 mg", "Nimm 1,250 mg", ["NUMBERS"]),
        ("Take 3 pills", "Nimm 4 Pillen", ["NUMBERS"]),
        ("Take 300 pills", "Nimm Pillen", ["NUMBERS"]),
        ("Take 3 pills", "Nimm drei Pillen", ["numbers"]),
        ("Go home", " ", ["EMPTY"]),
        ("Go home", "Go home", ["untranslated"]),
        ("Firefox Focus", "Firefox Focus", []),
        ("Open the door", "Öffne die die Tür", ["doubles"]),
        ("Those who see the door", "Leute, die die Tür sehen", []),
        ("Open the door", "Öffne  die Tür", ["doubles"]),
        ("Really?", "Wirklich.", ["punctuation"]),
        ('Say "wait..."', "Sag „warte …“", []),
    ],
)
def test_checks(source, target, wanted):
    assert findings(source, target) == wanted


def test_the_check_command(emenda):
    units = ["<source>Save</source><target>Sichern</target>", "<source>Save</source><target>Speichern</target>"]
    Path("fine.xlf").write_text(xliff1(*units))
    assert "Segment 1 has the same source" in emenda("check", "fine.xlf").stdout
    Path("long.xlf").write_text(xliff1(f'<trans-unit id="1" maxwidth="5" size-unit="char">{units[0]}</trans-unit>'))
    report = json.loads(emenda("check", "long.xlf", "--json", ok=False).stdout)
    assert (report["errors"], report["findings"][0]["kind"]) == (1, "length")


def test_stats_by_band(emenda, open_translator):
    memory = open_translator(model=None).memory
    memory.import_pairs([Pair("Close the lid.", "Zu."), Pair("Drain the pump before the first frost.", "Leeren.")])
    lines = ["Close the lid.", "Close the <b>lid</b>.", "Drain the pump before the last frost.", "Good bye", "Good bye"]
    Path("a.txt").write_text("\n".join(lines))
    counted = json.loads(emenda("stats", "a.txt", "--memory", "acme.db", "--json").stdout)
    words = {band: count["words"] for band, count in counted["bands"].items() if count["segments"]}
    assert (words, counted["words"]) == ({"100%": 3, "95–99%": 3, "85–94%": 7, "new": 2, "repetitions": 2}, 17)
    assert count_words("Re<1>do</1> it<br2/>now – 日本語 (twice)") == 7
