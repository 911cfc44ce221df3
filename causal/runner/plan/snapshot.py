"""The user's files, as they were when the command started.

Workers run in a copy of these files and no others. So an edit midway can't put a new result under an old
key, a forgotten dependency fails instead of going stale, and a cluster needs no shared file system.
"""

import ast
import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from causal.base.errors import InputError
from causal.base.files import write_file
from causal.base.memory import require_memory
from causal.runner.fingerprints import file_digest, module_versions, own_versions

Stamps = dict[str, str]  # the digest of each file, and the version of each package


class Snapshot:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.contents: dict[str, bytes] = {}
        self.digests: Stamps = {}
        self.versions = own_versions()
        self.modules: Stamps = {}
        self._stamps: dict[tuple[str, str], Stamps] = {}

    def relative(self, path: str | Path) -> str:
        """The name by which a worker finds a file."""
        return Path(os.path.relpath(self.folder / Path(path).expanduser(), self.folder)).as_posix()

    def add(self, path: str | Path) -> Stamps:
        """Take in a file, or all in a folder."""
        name = self.relative(path)
        if ("file", name) not in self._stamps:
            if (source := self.folder / name).is_dir():
                inside = (file for file in sorted(source.rglob("*")) if "__pycache__" not in file.parts)
                stamps = {n: s for file in inside if file.is_file() for n, s in self.add(file).items()}
            else:
                require_memory(2 * source.stat().st_size, f"A copy of {name}", "Use a smaller file.")
                self.contents[name] = source.read_bytes()
                stamps = {name: hashlib.sha256(self.contents[name]).hexdigest()}
                self.digests |= stamps
            self._stamps["file", name] = stamps
        return self._stamps["file", name]

    def add_plugin(self, reference: str) -> tuple[str, Stamps]:
        """Take in a function's file and the files beside it that it imports. Give its name for workers."""
        place, _, function = reference.rpartition(":")
        place = self.relative(place) if place.endswith(".py") else place
        if ("plugin", place) not in self._stamps:
            self._stamps["plugin", place] = self._follow_imports(place)
        return f"{place}:{function}", self._stamps["plugin", place]

    def add_command(self, command: list[str]) -> Stamps:
        """Take in the arguments that are files, and note which program the first one is."""
        files = [argument for argument in command if os.path.isfile(self.folder / argument)]
        stamps = {n: s for file in files if not os.path.isabs(file) for n, s in self.add(file).items()}
        if command[0] not in files:
            if (program := shutil.which(command[0])) is None:
                raise InputError(f"There is no program {command[0]!r} on the PATH.")
            files.append(program)
        return stamps | {file: file_digest(Path(file)) for file in files if os.path.isabs(file)}

    def _follow_imports(self, place: str) -> Stamps:
        root = (self.folder / place).parent if place.endswith(".py") else self.folder
        files = [self.folder / place] if place.endswith(".py") else []
        modules, stamps = set[str](), Stamps()

        def note(module: str) -> None:
            if module in (*sys.stdlib_module_names, "causal", "__main__"):
                return
            beside = [*root.glob(f"{module}.py"), *sorted(root.glob(f"{module}/**/*.py"))]
            files.extend(beside)
            if not beside:
                modules.add(module)

        if not files:
            note(place.partition(".")[0])
        for file in files:
            if (name := self.relative(file)) not in stamps:
                stamps |= self.add(name)
                for module in imported(self.contents[name], name):
                    note(module)
        self.modules |= module_versions(modules - self.modules.keys())
        return stamps | {module: self.modules[module] for module in modules}

    def unpack(self, root: Path) -> Path:
        """Write the files under a root, and give the folder that stands for the config's."""
        folder = root / self.folder.relative_to(self.folder.anchor)
        folder.mkdir(parents=True)
        for name, content in self.contents.items():
            path = Path(os.path.normpath(folder / name))
            path.parent.mkdir(parents=True, exist_ok=True)
            write_file(path, content)
            path.chmod(0o700)  # it may be a script
        return folder


def imported(source: bytes, name: str) -> Iterator[str]:
    """The top-level modules that a file imports, anywhere in it."""
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise InputError(f"{name}, line {error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
