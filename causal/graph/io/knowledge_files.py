"""Knowledge files: YAML, and Tetrad's."""

import itertools
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from causal.base.checks import require_known
from causal.base.errors import InputError, listing
from causal.base.files import write_file
from causal.graph.edges import excerpt
from causal.graph.knowledge import WILDCARD, Knowledge

MOST_LEVELS, MOST_ALIASES = 8, 100  # knowledge needs three levels, and an alias repeats a whole list

HEADING = "/knowledge"
SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
TIER = re.compile(r"(\d{1,9})([*-]*)")
NAME = re.compile(r'"([^"]*)"|([^\s,]+)')
BEYOND_TETRAD = ("adjacent", "exogenous")
RECORD = "// causal-knowledge: "  # a comment that holds those


class Tier(NamedTuple):
    flags: str  # with *, it has no edges within it; with -, it is a parent of the next tier only
    members: list[str]


def read_knowledge(path: str | Path) -> Knowledge:
    """Read Tetrad's knowledge file, or YAML or JSON whose keys are the arguments of `Knowledge`."""
    try:
        return from_text(Path(path).read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_knowledge(knowledge: Knowledge, path: str | Path) -> None:
    """Write Tetrad's knowledge file if the name ends in .txt, and else JSON, which is YAML too."""
    is_tetrad = Path(path).suffix.lower() == ".txt"
    text = to_tetrad(knowledge) if is_tetrad else as_json(knowledge.to_mapping()) + "\n"
    try:
        survives = from_text(text) == knowledge
    except InputError:
        survives = False
    if not survives:
        odd = listing((repr(name) for name in knowledge.names if not re.fullmatch(r"[\w.]+", name)), 3)
        advice = " Use .yaml." if is_tetrad else ""
        raise InputError(f"This kind of knowledge file can't hold such names as {odd}.{advice}")
    write_file(path, text)


def from_text(text: str) -> Knowledge:
    lines = [line.strip() for line in text.split("\n")]
    is_tetrad = any(line.lower() in (HEADING, *SECTIONS) for line in lines)
    return from_tetrad(lines) if is_tetrad else from_yaml(text)


def from_yaml(text: str) -> Knowledge:
    from ruamel.yaml import YAML, YAMLError, events

    try:
        level = aliases = 0
        for event in YAML(typ="base").parse(text):
            level += isinstance(event, events.CollectionStartEvent)
            level -= isinstance(event, events.CollectionEndEvent)
            aliases += isinstance(event, events.AliasEvent)
            if level > MOST_LEVELS or aliases > MOST_ALIASES:
                raise InputError(f"knowledge takes up to {MOST_LEVELS} levels and {MOST_ALIASES} aliases.")
        fields = YAML(typ="base").load(text)  # which keeps every name as text: a column may be called "no"
    except (YAMLError, TypeError) as error:  # the latter is for lists nested in a key
        raise InputError(f"this is not valid YAML: {error}") from None
    if not isinstance(fields, dict) or not all(isinstance(key, str) for key in fields):
        raise InputError("this must be a YAML mapping with keys such as required, forbidden and tiers.")
    return Knowledge(**{key: value or () for key, value in fields.items()})


def as_json(value: Any) -> str:
    """YAML takes U+0085 and its like for line breaks, so whatever can't be printed is escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in text)


def from_tetrad(lines: list[str]) -> Knowledge:
    tiers, listed = tetrad_sections(lines)
    required, forbidden = listed["requiredirect"], listed["forbiddirect"]
    unjoined = [tier.members for tier in tiers if "*" in tier.flags]
    for causes, effects in groups_in(listed, "requiredgroup"):
        required += ([a, b] for a, b in itertools.product(causes, effects) if a != b)
    for causes, effects in groups_in(listed, "forbiddengroup"):
        if causes == effects:
            unjoined.append(causes)
        else:
            forbidden += ([a, b] for a, b in itertools.product(causes, effects) if a != b or WILDCARD in a)
    for i, tier in enumerate(tiers):
        if "-" in tier.flags:
            forbidden += ([a, b] for later in tiers[i + 2 :] for a in tier.members for b in later.members)
    record = next((line.removeprefix(RECORD) for line in lines if line.startswith(RECORD)), "{}")
    more = from_yaml(record)
    return Knowledge(
        required=required,
        forbidden=[(a, b) for a, b in forbidden if a != WILDCARD or b not in more.exogenous],
        tiers=[tier.members for tier in tiers],
        adjacent=more.adjacent,
        exogenous=more.exogenous,
        forbidden_within=[group for group in unjoined if len(set(group)) > 1 or WILDCARD in "".join(group)],
    )


def tetrad_sections(lines: list[str]) -> tuple[list[Tier], dict[str, list[list[str]]]]:
    """The tiers in their order, and the names on each line of the other sections."""
    listed: dict[str, list[list[str]]] = {name: [] for name in SECTIONS}
    tiers: dict[int, Tier] = {}
    section = ""
    start = next((i for i, line in enumerate(lines) if line.lower() == HEADING), 0)  # a table may come first
    for number, line in enumerate(lines[start:], start + 1):
        names = [quoted or bare for quoted, bare in NAME.findall(line)]
        if not names or line.startswith(("//", "#")) or line.lower() == HEADING:
            continue
        if line.lower() in SECTIONS:
            section = line.lower()
        elif section == "addtemporal" and (label := TIER.fullmatch(names[0])):
            flags, members = tiers.get(rank := int(label[1]), Tier("", []))
            tiers[rank] = Tier(flags + label[2], members + names[1:])
        elif section.endswith("group") or (section.endswith("direct") and len(names) == 2):
            listed[section].append(names)
        else:
            if len(names) == 1:
                require_known(f"section in line {number}:", names, SECTIONS, InputError)
            expected = {"": "a section", "addtemporal": "a numbered tier"}.get(section, "two names")
            raise InputError(f"line {number} must be {expected}, not {excerpt(line)}.")
    return [tiers[rank] for rank in sorted(tiers)], listed


def groups_in(listed: dict[str, list[list[str]]], section: str) -> Iterable[tuple[list[str], list[str]]]:
    if len(lines := listed[section]) % 2:
        raise InputError(f"each group under {section} needs a line of causes and a line of effects.")
    return zip(lines[::2], lines[1::2], strict=True)


def to_tetrad(knowledge: Knowledge) -> str:
    """Tetrad has no word for exogenous nodes, so it is told to forbid every arrow into them."""

    def spelt(names: Iterable[str]) -> str:
        return " ".join(name if re.fullmatch(r'[^\s,"#/][^\s,]*', name) else f'"{name}"' for name in names)

    for name in knowledge.names:
        if not name.isprintable():
            raise InputError(f"Tetrad's knowledge file can't hold the name {name!r}. Use .yaml.")
    lines = [HEADING, "addtemporal"]
    for number, tier in enumerate(knowledge.tiers, 1):
        lines.append(f"{number}{'*' if tier in knowledge.forbidden_within else ''} {spelt(tier)}")
    into_exogenous = [(WILDCARD, node) for node in knowledge.exogenous]
    lines += ["", "forbiddirect", *map(spelt, [*knowledge.forbidden, *into_exogenous])]
    lines += ["", "requiredirect", *map(spelt, knowledge.required)]
    if groups := [group for group in knowledge.forbidden_within if group not in knowledge.tiers]:
        lines += ["", "forbiddengroup", *(spelt(group) for group in groups for _ in ("causes", "effects"))]
    if more := {key: value for key, value in knowledge.to_mapping().items() if key in BEYOND_TETRAD}:
        lines += ["", RECORD + as_json(more)]
    return "\n".join([*lines, ""])
