"""The syntax that BIF and Hugin's language share: statements that a semicolon ends, in blocks with braces."""

import re

from causal.network.formats.declarations import fault

Statement = tuple[int, str, list["Statement"]]  # its line, its text, and the block that it heads


def statements(content: bytes, quoted: str, comment: str) -> list[Statement]:
    """Of UTF-8 text, given the patterns of a quotation and of a comment."""
    text = content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    text = re.sub(
        f"{quoted}|{comment}", lambda m: m[0] if m[0][0] == '"' else " " + "\n" * m[0].count("\n"), text
    )
    line, block = 1, list[Statement]()
    outer: list[list[Statement]] = []
    for space, words, end in re.findall(rf'(\s*+)((?:[^"{{}};]++|{quoted})*+)(.|\Z)', text):
        line += space.count("\n")
        if words or end == "{":
            block.append((line, words.rstrip(), []))
            line += words.count("\n")
        if end == "{":
            outer.append(block)
            block = block[-1][2]
        elif end == "}":
            if not outer:
                raise fault(line, "this brace closes nothing.")
            block = outer.pop()
        elif end == '"':
            raise fault(line, "a quotation is never closed.")
    if outer:
        raise fault(outer[-1][-1][0], "this block is never closed.")
    return block
