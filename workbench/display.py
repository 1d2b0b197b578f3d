"""Showing users' text without letting it act on the terminal."""

_PICTURES = {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\n\t"}
_PICTURES |= {0x7F: 0x2421, 0x2028: 0x21B5, 0x2029: 0x204B}
_PICTURES |= {code: 0xE000 + code for code in range(0x80, 0xA0)}
_ONE_LINE = _PICTURES | {ord("\n"): ord("↵"), ord("\t"): ord("→")}


def visible(text: str) -> str:
    """Control characters as pictures of themselves, one for one."""
    return text.translate(_PICTURES)


def one_line(text: str) -> str:
    return text.translate(_ONE_LINE)


def restored(text: str, *originals: str) -> str:
    """Undo `visible` for the control characters that these originals had."""
    present = {ord(character) for original in originals for character in original}
    return text.translate({picture: code for code, picture in _PICTURES.items() if code in present})


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def segments(indices: list[int]) -> str:
    listed = ", ".join(str(index + 1) for index in indices[:20]) + ", …" * (len(indices) > 20)
    return f"segment{'s' * (len(indices) > 1)} {listed}"
