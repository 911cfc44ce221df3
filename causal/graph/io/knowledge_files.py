"""Knowledge files: YAML, and Tetrad's."""

import itertools
import json
import re
from pathlib import Path

from causal.base.checks import require_known
from causal.base.errors import InputError
from causal.base.files import write_file
from causal.graph.knowledge import Knowledge

TIER = re.compile(r"(\d+)([*-]*)(?:\s+(.*))?")
SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")


def read_knowledge(path: str | Path) -> Knowledge:
    """Read Tetrad's knowledge file, or YAML or JSON with any of the keys required, forbidden and tiers."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        is_tetrad = re.search(r"^\s*/knowledge\s*$", text, re.M | re.I)
        return from_tetrad(text) if is_tetrad else from_yaml(text)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def from_yaml(text: str) -> Knowledge:
    from ruamel.yaml import YAML, YAMLError

    try:
        fields = YAML(typ="base").load(text)  # which keeps every name as text: a column may be called "no"
    except YAMLError as error:
        raise InputError(f"this is not valid YAML: {error}") from None
    if not isinstance(fields, dict):
        raise InputError("this must be a YAML mapping with any of the keys required, forbidden and tiers.")
    return Knowledge(**{str(key): value or () for key, value in fields.items()})


def from_tetrad(text: str) -> Knowledge:
    """A tier marked * has no edges within it, and one marked - is a parent of the next tier only."""
    sections: dict[str, list[list[str]]] = {name: [] for name in SECTIONS}
    tiers: dict[int, tuple[str, list[str]]] = {}
    section = ""
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        names = re.findall(r"[^\s,]+", line)
        if not line or line.startswith(("//", "#")) or line.lower() == "/knowledge":
            continue
        if line.lower() in SECTIONS:
            section = line.lower()
        elif section == "addtemporal" and (tier := TIER.fullmatch(line)):
            flags, members = tiers.get(int(tier[1]), ("", []))
            tiers[int(tier[1])] = (flags + tier[2], members + names[1:])
        elif section.endswith("group") or (section.endswith("direct") and len(names) == 2):
            sections[section].append(names)
        else:
            require_known(
                f"section in line {number}:", names if len(names) == 1 else (), SECTIONS, InputError
            )
            expected = (
                "a numbered tier" if section == "addtemporal" else "two names" if section else "a section"
            )
            raise InputError(f"line {number} must be {expected}, not {line!r}.")
    for kind, pairs in (("forbiddengroup", "forbiddirect"), ("requiredgroup", "requiredirect")):
        if len(lines := sections[kind]) % 2:
            raise InputError(f"each group under {kind} needs a line of causes and a line of effects.")
        sections[pairs] += ([a, b] for i in range(0, len(lines), 2) for a in lines[i] for b in lines[i + 1])
    ordered = [tiers[rank] for rank in sorted(tiers)]
    for i, (flags, members) in enumerate(ordered):
        barred = members * ("*" in flags) + [node for _, later in ordered[i + 2 :] for node in later] * (
            "-" in flags
        )
        sections["forbiddirect"] += ([a, b] for a, b in itertools.product(members, barred) if a != b)
    return Knowledge(sections["requiredirect"], sections["forbiddirect"], [members for _, members in ordered])


def write_knowledge(knowledge: Knowledge, path: str | Path) -> None:
    """Write Tetrad's knowledge file if the name ends in .txt, and else JSON, which is YAML too."""
    text = json.dumps(knowledge.to_mapping(), ensure_ascii=False) + "\n"
    if Path(path).suffix.lower() == ".txt":
        groups = (*knowledge.tiers, *knowledge.forbidden, *knowledge.required)
        for name in itertools.chain(*groups):
            if not re.fullmatch(r"[^\s,#/*][^\s,*]*", name):
                raise InputError(f"Tetrad's knowledge file can't hold the name {name!r}. Use .yaml.")
        lines = [
            "/knowledge",
            "addtemporal",
            *(f"{i} {' '.join(t)}" for i, t in enumerate(knowledge.tiers, 1)),
        ]
        lines += ["", "forbiddirect", *map(" ".join, knowledge.forbidden)]
        text = "\n".join([*lines, "", "requiredirect", *map(" ".join, knowledge.required), ""])
    write_file(path, text)
