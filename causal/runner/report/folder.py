"""The folder of results. Its manifest lists the files that we wrote, and no other file is ever touched."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from causal.base.errors import InputError
from causal.base.files import write_file
from causal.runner.fingerprints import digest

MANIFEST, FORMAT, VERSION = "manifest.json", "causal-manifest", 1
Content = bytes | Iterable[bytes]


def file_name(text: str) -> str:
    """A name that is safe on any file system, and differs for different texts even where case is ignored."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,79}", text) and not re.fullmatch(
        r"con|prn|aux|nul|(com|lpt)\d", text
    ):
        return text
    words = re.findall(r"[a-z0-9_]+", text.lower())
    return "-".join([*filter(None, ["-".join(words)[:70]]), digest(text)[:8]])


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not os.path.lexists(path):
        return {"files": []}
    try:
        manifest = json.loads(path.read_bytes())
        if (manifest["format"], manifest["version"]) == (FORMAT, VERSION):
            return dict(manifest, files=list(map(str, manifest["files"])))
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(
        f"Won't write over {path}, which is not a {FORMAT} of version {VERSION}. Choose another --out."
    )


def require_free(folder: Path, names: Iterable[str]) -> None:
    ours = set(read_manifest(folder)["files"])
    for name in names:
        if name not in ours and os.path.lexists(folder / name):
            raise InputError(
                f"Won't write over {folder / name}, which no run wrote. Move it, or choose another --out."
            )


def publish(folder: Path, files: Mapping[str, Content], manifest: Mapping[str, Any]) -> None:
    """Replace our files. The manifest claims the new ones first, so a kill midway leaves no stranger."""
    require_free(folder, files)
    earlier = set(read_manifest(folder)["files"])
    write_manifest(folder, {"files": sorted(earlier | files.keys())})
    for name, content in files.items():
        write(folder, name, content)
    for name in earlier - files.keys():
        if (folder / name).parent.resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
    write_manifest(folder, {**manifest, "files": sorted(files)})


def write_manifest(folder: Path, fields: Mapping[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, "version": VERSION, **fields}, indent=1)
    write(folder, MANIFEST, f"{text}\n".encode())


def write(folder: Path, name: str, content: Content) -> None:
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    try:
        write_file(path, content)
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}. Finished runs are kept.") from None
