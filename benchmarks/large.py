"""A TMX of 300,000 varied pairs, for the speed benchmark."""

import random
from xml.sax.saxutils import escape

from benchmarks.common import pairs
from workbench.formats.xml import ILLEGAL

SIZE = 300_000
_UNIT = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="de"><seg>{}</seg></tuv></tu>\n'


def write_tmx(data, path):
    """The domains' 80,000 real pairs, and for the rest two of them joined at random."""
    real = [(row.source, row.target) for each in sorted(data.glob("domains/*.en-de.train*")) for row in pairs(each)]
    chance, made = random.Random(0), dict.fromkeys(real)
    while len(made) < SIZE:
        made[tuple(map(" ".join, zip(*chance.sample(real, 2), strict=True)))] = None
    with path.open("w", encoding="utf-8") as file:
        file.write('<tmx version="1.4"><header srclang="en"/><body>\n')
        file.writelines(_UNIT.format(*(escape(ILLEGAL.sub("", text)) for text in pair)) for pair in made)
        file.write("</body></tmx>\n")
    return path
