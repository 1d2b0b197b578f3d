"""Small documents in each format."""

import io
import zipfile
from itertools import count

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def xliff1(*units, attributes=""):
    body = "".join(
        f"<trans-unit id='{i}'>\n  {unit}\n</trans-unit>\n" if unit[:6] != "<trans" else unit
        for i, unit in enumerate(units)
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"{attributes}>\n'
        f'<file original="a" source-language="en-US" target-language="de-DE" datatype="x">'
        f"<body>\n{body}</body></file></xliff>\n"
    )


def xliff2(*sources):
    units = "".join(
        f'<unit id="u{i}"><segment><source>{each}</source></segment></unit>\n' for i, each in enumerate(sources)
    )
    root = 'xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"'
    return f'<xliff {root}><file id="f">\n{units}</file></xliff>'


def sdlxliff(*units):
    """Each unit is rows of source, target, and the attributes of its state."""
    numbers, written = count(1), []
    for rows in ([(next(numbers), *row) for row in unit] for unit in units):
        source, target = (" ".join(f'<mrk mtype="seg" mid="{row[0]}">{row[i]}</mrk>' for row in rows) for i in (1, 2))
        states = "".join(f'<sdl:seg id="{row[0]}" {row[3]}/>' for row in rows)
        written.append(
            f"<source>{' '.join(row[1] for row in rows)}</source><seg-source>{source}</seg-source>"
            f"<target>{target}</target><sdl:seg-defs>{states}</sdl:seg-defs>"
        )
    return xliff1(*written, attributes=' xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"')


def docx(*paragraphs):
    """Each paragraph is runs: a text, a property with a text, or markup."""

    def run(each):
        if isinstance(each, str) and each.startswith("<"):
            return each
        look, text = ("", each) if isinstance(each, str) else (f"<w:rPr><w:{each[0]}/></w:rPr>", each[1])
        return f'<w:r>{look}<w:t xml:space="preserve">{text}</w:t></w:r>'

    body = "".join(f"<w:p>{''.join(map(run, runs))}</w:p>" for runs in paragraphs)
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "[Content_Types].xml", f'<Types><Override PartName="/word/document.xml" ContentType="{kind}"/></Types>'
        )
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>')
    return data.getvalue()


def body_of(data):
    return zipfile.ZipFile(io.BytesIO(data)).read("word/document.xml").decode()


def tmx(*units, header='srclang="en"'):
    """Each unit maps languages to segments."""
    variants = (
        "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in unit.items()) for unit in units
    )
    body = "".join(f'<tu changedate="20190101T120000Z" changeid="ab">{each}</tu>\n' for each in variants)
    return f'<tmx version="1.4"><header {header}/><body>\n{body}</body></tmx>\n'
