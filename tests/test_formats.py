from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from workbench.formats.document import Target
from workbench.formats.documents import open_document
from workbench.formats.files import languages_in_name
from workbench.formats.pairs import read_pairs
from workbench.formats.table import Row, Table

PAIRS = [("Open it.", "Öffne es."), ('Say "no".', "Sag „nein“.")]
CLEAN = 'Open it.\tÖffne es.\nSay "no".\tSag „nein“.\n'


def written(text, name="file.tsv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace("\n", "\t\t\n\n\t\n"),
        "Client list\n\nSOURCE\tTarget\n" + CLEAN,
        "English\tDeutsch\n" + CLEAN,
        'Note\tde-DE\ten-US\nx\tÖffne es.\tOpen it.\n\tSag „nein“.\tSay "no".\n',
        'Open it.\tÖffne es.\n"Say ""no""."\tSag „nein“.\n',
        'Open it.;Öffne es.\n"Say ""no"".";Sag „nein“.\n',
        'sep=,\nOpen it.,Öffne es.\n"Say ""no"".",Sag „nein“.\n',
    ],
)
def test_pairs_as_people_save_them(text):
    assert [(pair.source, pair.target) for pair in read_pairs(written(text), "en", "de").pairs] == PAIRS


def test_direct_speech_is_not_quoting():
    text = '"We go.\t„Wir gehen.\nNow."\tJetzt.“\n"Yes, sir."\t"Ja."\n'
    assert [pair.source for pair in read_pairs(written(text)).pairs] == ['"We go.', 'Now."', '"Yes, sir."']


def test_three_columns_are_source_draft_and_post_edit():
    (pair,) = read_pairs(written("Open it.\tÖffnen es.\tÖffne es.\n")).pairs
    assert (pair.draft, pair.target) == ("Öffnen es.", "Öffne es.")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (CLEAN.encode("cp1252"), "a.tsv", "line 1: this is not UTF-8"),
        (CLEAN + "a\tb\tc\n", "a.tsv", "line 3: there are 3 columns"),
        ("Open it.\tÖffne es.\t2019-01-01\n", "a.tsv", "unclear which is the target"),
        ("Only sources here.\n", "a.tsv", "holds no pairs"),
        ("a\t" + "b" * 20_001, "a.tsv", "line 1: A segment has 20,001"),
        ('{"source": "a", "target": "b"}\n{"source": "a", "tar', "a.jsonl", "line 2"),
        ('{"source": "a", "target": 5}', "a.jsonl", "must be text"),
        ('{"version": 2, "source": "a", "target": "b"}', "a.jsonl", "newer Emenda"),
        ("<tmx/>", "a.tmx", "holds no translation units"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(content, name, message):
    with pytest.raises(InputError, match=message):
        read_pairs(written(content, name))


def test_utf_16_as_spreadsheets_save_it_is_read():
    assert read_pairs(written(CLEAN.encode("utf-16"), "a.tsv")).pairs[0].target == "Öffne es."


def test_a_tab_inside_a_csv_cell_is_text():
    found = read_pairs(written("source,target\nGo,Geh\tlos\nWait,Warte\n", "a.csv")).pairs
    assert [pair.target for pair in found] == ["Geh\tlos", "Warte"]


def test_swapped_columns_are_refused():
    with pytest.raises(InputError, match="first column looks like de"):
        read_pairs(written("Das ist nicht die Tür.\tThis is not the door.\n"), "en", "de")


cell = st.text(st.sampled_from("ab \"\t\n\r,;='\u2028"), min_size=1).filter(str.strip)


@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=4))
def test_any_text_goes_through_a_table(pairs):
    text = Table([Row.of(*pair) for pair in pairs]).text()
    assert [(row[0], row[1]) for row in Table.parse(text, "").rows] == pairs


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "-2+3+cmd|' /C calc'!A0"])
def test_an_export_runs_no_formula(text):
    assert Table([Row.of(text, "-f, --file")]).text() == f"'{text}\t-f, --file\n"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "\ufeff  One\r\n\r\nTwo\u2028too \r\nThree", "\ufeff  Eins\r\n\r\nZwei\u2028too \r\nThree"),
        (
            "a.tsv",
            "Title\r\nsource\ttarget\tnote\r\nOne\r\n\r\nTwo\tx\tn\r\nThree",
            "Title\r\nsource\ttarget\tnote\r\nOne\tEins\r\n\r\nTwo\tZwei\tn\r\nThree",
        ),
    ],
)
def test_a_document_keeps_what_was_not_edited(name, text, expected):
    document = open_document(written(text, name))
    assert document.render({}, "de").data.decode() == text
    assert document.render({0: Target("Eins"), 1: Target("Zwei")}, "de").data.decode() == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a.en-de.tsv", ("en", "de")), ("a.EN-pt_BR.train.tsv.gz", ("EN", "pt_BR")), ("my-doc.txt", (None, None))],
)
def test_languages_in_a_name(name, expected):
    assert languages_in_name(Path(name)) == expected
