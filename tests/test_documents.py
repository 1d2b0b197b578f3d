"""Reading documents, and writing targets back into them."""

import re
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from samples import body_of, docx, sdlxliff, xliff1, xliff2

from engine.errors import InputError
from workbench.formats import docx as docx_format
from workbench.formats.document import Target
from workbench.formats.documents import open_document
from workbench.formats.inline import Code, Codes, Edge

HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
HEADER += '"Plural-Forms: nplurals=2; plural=n != 1;\\n"\n\n'


def document(name, content, *languages):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return open_document(Path(name), *languages)


def saved(opened, *texts, confirmed=True):
    targets = {i: Target(text, confirmed, not confirmed) for i, text in enumerate(texts) if text is not None}
    return opened.render(targets, "de").data


def test_the_space_between_segments():
    opened = document("a.sdlxliff", sdlxliff([("It is late.", "", ""), ("Go home.", "", "")]))
    wanted = (
        '<target><mrk mtype="seg" mid="1">Es ist spät.</mrk> <mrk mtype="seg" mid="2">Geh nach Hause.</mrk></target>'
    )
    assert wanted in saved(opened, "Es ist spät.", "Geh nach Hause.").decode()
    bare = re.sub("<target>.*</sdl:seg-defs>", "", Path("a.sdlxliff").read_text())
    written = saved(document("b.sdlxliff", bare), "Es ist spät.", "Geh nach Hause.").decode()
    assert re.search(f'</seg-source>{wanted}<sdl:seg-defs><sdl:seg id="1" conf="Translated"', written)


def test_plurals():
    entry = '#, c-format\nmsgid "%d chair"\nmsgid_plural "%d chairs"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    opened = document("a.po", HEADER + entry)
    assert [(each.source, each.plural) for each in opened.segments] == [("%d chair", 0), ("%d chairs", 1)]
    done = entry.replace('0] ""', '0] "%d Stuhl"').replace('1] ""', '1] "%d Stühle"')
    assert saved(opened, "%d Stuhl", "%d Stühle").decode() == HEADER + done
    assert "#, fuzzy, c-format" in saved(opened, "%d Stuhl").decode()
    assert opened.render({1: Target("%s Stühle", True)}, "de").repaired == [1]
    assert b"fuzzy" not in saved(opened, "Ein Stuhl", "%d Stühle")


def test_a_template_gets_its_languages_header_and_forms():
    header = '#, fuzzy\nmsgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=CHARSET\\n"\n\n'
    opened = document("a.pot", header + 'msgid "file"\nmsgid_plural "files"\nmsgstr[0] ""\nmsgstr[1] ""\n', "en", "pl")
    assert (opened.translated_path("pl").name, opened.is_saved_in_place) == ("a.pl.po", False)
    data = opened.render({i: Target(text, True) for i, text in enumerate(("plik", "pliki", "plików"))}, "pl").data
    again = document("a.po", data)
    assert [(each.source, each.target, each.confirmed) for each in again.segments][1:] == [
        ("files", "pliki", True),
        ("files", "plików", True),
    ]
    assert (again.languages[1], b"nplurals=3" in data, b"fuzzy" in data) == ("pl", True, False)


def test_untouched_lines():
    text = (
        HEADER
        + f'#: a.c:1\n#: b.c:2\nmsgid "{"long " * 28}"\nmsgstr "x"\n\n'
        + 'msgid "Print"\nmsgstr ""\n\n#~ msgid "Old"\n#~ msgstr "Alt"'
    )
    opened = document("a.po", text := text.replace("\n", "\r\n"))
    assert saved(opened).decode() == text
    assert saved(opened, None, "Drucken").decode() == text.replace(
        '"Print"\r\nmsgstr ""', '"Print"\r\nmsgstr "Drucken"'
    )


def test_a_charset_that_lacks_a_character_gives_way_to_utf8():
    text = HEADER.replace("UTF-8", "ISO-8859-1") + '#, fuzzy\n#| msgid "Sise"\nmsgid "Size\\n"\nmsgstr "Größe\\n"\n'
    opened = document("a.po", text.encode("latin-1"))
    assert saved(opened, "Größe").decode("latin-1") == text.replace('#, fuzzy\n#| msgid "Sise"\n', "")
    assert saved(opened, "„Größe“").decode() == HEADER + 'msgid "Size\\n"\nmsgstr "„Größe“\\n"\n'


BILINGUAL = {
    "a.xlf": xliff1('<source>A <g id="7">b</g> <bpt id="1">&lt;i></bpt>c<ept id="1">&lt;/i></ept><x id="9"/></source>'),
    "b.xlf": xliff2('A <pc id="7">b</pc> <sc id="1"/>c<ec startRef="1"/><ph id="9"/>'),
    "a.sdlxliff": sdlxliff([('A <g id="7">b</g> <g id="1">c</g><x id="9"/>', "", "")]),
    "a.mqxliff": xliff1(
        '<source>A <g id="7">b</g> <g id="1">c</g><x id="9"/></source><target> </target>',
        attributes=' xmlns:mq="MQXliff"',
    ),
    "a.po": HEADER + 'msgid "A <1>b</1> <2>c</2><3/>"\nmsgstr ""',
    "a.tsv": "source\ttarget\tstate\nA <1>b</1> <2>c</2><3/>\t\t\n",
    "a.csv": 'source;target;state\r\n"A <1>b</1> <2>c</2><3/>";;\r\n',
}
TEXT = st.text(
    st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufffe\uffff\ufffc")
    | st.sampled_from("<>&\"'\\%;=\n\t"),
    max_size=8,
)
ORDERS = st.sampled_from(["{}<1>{}</1>{}<2>{}</2><3/>{}", "<3/>{}<2>{}<1>{}</1>{}</2>{}"])
PROPERTY = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)


@pytest.mark.parametrize("name", BILINGUAL)
@PROPERTY
@given(ORDERS, st.tuples(*[TEXT] * 5), st.booleans())
def test_any_text_and_codes_come_back(name, order, parts, confirmed):
    opened, text = document(name, BILINGUAL[name]), order.format(*parts).strip()
    assert opened.segments[0].source == "A <1>b</1> <2>c</2><3/>"
    (back,) = document(name, saved(opened, text, confirmed=confirmed)).segments
    assert (back.source, back.confirmed) == (opened.segments[0].source, confirmed)
    assert back.target == text or ("xl" in name and re.search(r"\n(  |\t)", text))  # that reads as indentation


@PROPERTY
@given(st.tuples(*[TEXT] * 3))
def test_any_text_comes_back_from_one_language_formats(parts):
    assume(not re.search("</?1>", "".join(parts)))  # typed, this is its own code
    text = "x{}<1>y{}</1>{}z".format(*parts)
    opened = document("a.docx", docx(["One ", ("b", "two"), " three"]))
    (paragraph,) = document("b.docx", saved(opened, text))._paragraphs
    assert paragraph.text == "x{}y{}{}z".format(*parts)
    assert "".join(atom.text for atom in paragraph.atoms if atom.style.look) == "y" + parts[1]
    assert saved(document("a.txt", "One\n"), text).decode() == text + "\n"
    assume(not re.search(r"</?[biusBIUS]>|\\[hN]|\{\\", "".join(parts)))  # codes in subtitles alone
    (cue,) = document(
        "b.srt", saved(document("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nOne <i>two</i>\n"), text)
    ).segments
    assert cue.source.split() == text.split()


@pytest.mark.parametrize("name", [name for name in BILINGUAL if "xl" in name])
@PROPERTY
@given(st.lists(st.sampled_from(["<1>", "</1>", "<2>", "</2>", "<3/>", "<4>", "w", "\x01"]), min_size=1).map("".join))
def test_broken_codes_never_break_the_file(name, text):
    written = document(name, BILINGUAL[name]).render({0: Target(text, True)}, "de")
    (back,) = document(name, written.data).segments
    assert back.confirmed == (not written.repaired) == (back.target == text)
    assert sorted(re.findall("</?[123]/?>", back.target)) == ["</1>", "</2>", "<1>", "<2>", "<3/>"]


def test_text_that_looks_like_a_token_stays_text():
    codes = Codes(["Press <1> or ", code := Code(Edge.ALONE, "x", "markup")])
    assert codes.source == "Press <1> or <2/>"
    assert codes.pieces("<2/> oder <1>") == ([code, " oder ", "<1>"], False)


@pytest.mark.parametrize(
    ("unit", "wanted"),
    [
        ("<source>A</source><target>B</target>", (True, False)),
        ("<source>A</source><target>A</target>", (False, False)),
        ('<source>A</source><target state="needs-translation">A</target>', (False, True)),
        ('<source>A</source><target state="needs-review-l10n">B</target>', (False, False)),
        ('<source>A</source><target state-qualifier="mt-suggestion">B</target>', (False, False)),
        ('<source>A</source><target state="signed-off">A</target>', (True, False)),
        ('<trans-unit id="1" approved="no"><source>A</source><target>B</target></trans-unit>', (False, False)),
        ('<trans-unit id="1" translate="no"><source>A</source></trans-unit>', (False, False)),
    ],
)
def test_states(unit, wanted):
    (segment,) = document("a.xlf", xliff1(unit)).segments
    assert (segment.confirmed, segment.wants_draft) == wanted


@pytest.mark.parametrize("name", ["a.xlf", "b.xlf", "a.po"])
def test_a_comment_becomes_a_note(name):
    data = document(name, BILINGUAL[name]).render({0: Target("<1>x</1><2>y</2><3/>", comment="Why <b>?")}, "de").data
    again = document(name, data)
    assert again.segments[0].note == "Why <b>?"
    assert again.render({0: Target(again.segments[0].target, comment="Why <b>?")}, "de").data == data


def test_word_links_fields_notes_and_tracked_changes():
    link = '<w:hyperlink w:anchor="x"><w:r><w:t>the </w:t></w:r><w:r><w:t>list</w:t></w:r></w:hyperlink>'
    marks = [f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")]
    field = [marks[0], "<w:r><w:instrText>PAGE</w:instrText></w:r>", marks[1], "4", marks[2]]
    edits = ["<w:del><w:r><w:delText>old</w:delText></w:r></w:del>", "<w:ins><w:r><w:t>New</w:t></w:r></w:ins>"]
    note = '<w:r><w:footnoteReference w:id="2"/></w:r>'
    opened = document("a.docx", docx(["See ", link, " on page ", *field, ".", note, " Then stop."], edits, [edits[0]]))
    assert [each.source for each in opened.segments] == ["See <1>the list</1> on page <2>4</2>.", "Then stop.", "New"]
    assert "tracked changes" in opened.notices[0]
    partly = body_of(saved(opened, "Seite <2>4</2> hat <1>die Liste</1>."))
    assert (partly.count("<w:del>"), partly.count("fldCharType"), partly.count('<w:lang w:val="de-DE"/>')) == (2, 3, 5)
    again = document("b.docx", data := saved(opened, "Seite <2>4</2> hat <1>die Liste</1>.", "Halt.", "Neu"))
    assert [each.source for each in again.segments] == ["Seite <1>4</1> hat <2>die Liste</2>.", "Halt.", "Neu"]
    assert (again.notices, note in body_of(data)) == ([], True)


def test_a_sentence_across_cues(plain):
    cues = ["<i>The old pump in the cellar\nhas been leaking</i>", "since the end of last winter.", "- Why?\n- Rust."]
    text = "".join(f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{cue}\n\n" for n, cue in enumerate(cues, 1))
    opened = document("a.srt", text)
    assert (
        opened.segments[0].source
        == "<1>The old pump in the cellar has been leaking</1> <cue/> since the end of last winter."
    )
    drafts = [draft.text for draft in plain.translate_many(each.source for each in opened.segments)]
    assert drafts[0].count("<cue/>") == 1
    for first in (drafts[0], "<1>Die alte Pumpe im Keller leckt seit dem Ende des Winters.</1>"):
        written = saved(opened, first, drafts[1]).decode()
        blocks = [block.split("\n", 2) for block in written.strip().split("\n\n")]
        assert [block[:2] for block in blocks] == [block.split("\n")[:2] for block in text.strip().split("\n\n")]
        assert all(block[2].count("<i>") == block[2].count("</i>") for block in blocks)
        assert ("Pumpe" in blocks[0][2], "Winter" in blocks[1][2], blocks[2][2].count("\n- ")) == (True, True, 1)


def test_text_is_divided_into_sentences_and_wrapped_again():
    wrapped = "The pump must be drained before the first frost, or else its housing\nwill crack. Ask Dr. Miller.\n"
    opened = document("a.txt", f"Heading\n\n{wrapped}\n  one\n  two\n")
    assert [each.source[-14:] for each in opened.segments] == [
        "Heading",
        "ng will crack.",
        "sk Dr. Miller.",
        "one",
        "two",
    ]
    lines = saved(opened, None, "Wort " * 20, None, "eins").decode().split("\n")
    assert (lines[3], lines[5]) == ("Wort " * 7 + "Ask Dr. Miller.", "  eins")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlf", xliff1("<source>A</source>")[:-30], r"a\.xlf, line \d+: the XML is cut off"),
        ("a.xlf", '<!DOCTYPE x [<!ENTITY e SYSTEM "secret.txt">]><xliff><file>&e;</file></xliff>', "never follows"),
        ("a.xlf", '<!DOCTYPE x [<!ENTITY e "x">]><xliff version="&e;"/>', "never follows"),
        ("a.xlf", "<html/>", "not XLIFF"),
        ("a.xlf", xliff1(f"<source>{'<g>' * 300}{'</g>' * 300}</source>"), "nest more than"),
        ("a.xlf", xliff1(f"<source>{'a' * 20001}</source>"), "line 5: A segment has 20,001"),
        ("a.po", 'msgid "a"\nmsgstr "b"\n\nmsgid "c', r"a\.po, line 4"),
        ("a.po", 'msgid "a"\nmsgstr "b"\n\nmsgid "c"\n', "line 4: the file ends"),
        ("a.po", 'msgid "a"\nmsgid "b"\nmsgstr ""', "line 2"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nA\n\n2\n00:00:03,0", r"a\.srt, line 6"),
        ("a.docx", docx(["A"])[:-40], "not a whole DOCX"),
        ("a.docx", docx(["<w:r>"]), "document.xml, line 1"),
    ],
)
def test_bad_files_are_named(name, content, message):
    Path("secret.txt").write_text("secret")
    with pytest.raises(InputError, match=message):
        document(name, content)


def test_a_docx_that_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(docx_format, "MAX_UNPACKED", 1_000_000)
    Path("a.docx").write_bytes(docx(["A"]))
    with zipfile.ZipFile("a.docx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/media/zeros", bytes(2_000_000))
    with pytest.raises(InputError, match="limit of 1 MB"):
        open_document(Path("a.docx"))


def test_translate_writes_drafts_as_drafts(emenda):
    Path("a.xlf").write_text(
        xliff1(
            "<source>The <g id='1'>house</g> is small.<x id='2'/></source>", "<source>Yes</source><target>Jo</target>"
        )
    )
    assert "Kept 1 existing target" in emenda("translate", "a.xlf").stderr
    written = Path("a.de-DE.xlf").read_text()
    assert (
        'state="needs-review-translation" state-qualifier="mt-suggestion">'
        "Das <g id='1'>Haus</g> ist klein.<x id='2'/>" in written
    )
    for output in ([], ["-o", "a.xlf"]):
        assert "--force" in emenda("translate", "a.xlf", *output, ok=False).stderr
    assert "1 not confirmed" in emenda("memory", "import", "a.de-DE.xlf", "--memory", "m").stderr
