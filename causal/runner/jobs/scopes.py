"""Keeping plug-ins' imports apart, and noting what each one really imported.

A worker serves many plug-ins, but Python has one search path and one module for each name. So each plug-in
has its own path and its own modules, which are in place only while it runs. Installed packages and compiled
extensions are shared, since they may not survive being imported twice.
"""

import contextlib
import pkgutil
import sys
import time
import traceback
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from causal.runner.fingerprints import (
    ABSENT,
    EXTENSIONS,
    LIBRARIES,
    ModuleVersions,
    Stamps,
    is_installed,
    locate,
    source_digest,
)

Modules = dict[str, ModuleType]

COVERED = {*sys.stdlib_module_names, *LIBRARIES, "causal"}  # every run's key has their versions
EDITED = "edited while it ran"  # a stamp that nothing matches


class ImportScope:
    """The imports of the plug-ins of one method, metric or generator.

    Args:
        folders: Where they are. Modules are looked for there first.
        shared: The stamps of the shared packages that any scope of this process has imported. A later scope
            uses those unseen, so they count for all.
        versions: Of the modules that are found without any plug-in's help.
    """

    def __init__(self, folders: list[Path], shared: Stamps, versions: ModuleVersions) -> None:
        self._path = [*map(str, folders), *sys.path]
        self._beside = {module.name for module in pkgutil.iter_modules(map(str, folders))}
        self._shared, self._versions = shared, versions
        self._modules: Modules = {}
        self._stamps: Stamps = {}
        self._began = time.time()

    @property
    def stamps(self) -> Stamps:
        """Of all that was imported: by name if it is on the usual search path, and else by absolute file."""
        return self._shared | self._stamps

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        usual_path = sys.path[:]
        shadowed = take_out(self._beside & self._shared.keys())
        sys.path[:] = self._path
        sys.modules.update(self._modules)
        known = set(sys.modules)
        try:
            yield
        except Exception as error:
            self._stamp_failed_imports(error)
            raise
        finally:
            self._path, sys.path[:] = sys.path[:], usual_path
            self._take_stock(sys.modules.keys() - known)
            for name in self._modules:
                sys.modules.pop(name, None)
            sys.modules.update(shadowed)

    def _take_stock(self, new: Collection[str]) -> None:
        packages: dict[str, Modules] = defaultdict(dict)
        for name in new:
            packages[top_level(name)][name] = sys.modules[name]
        for package, modules in packages.items():
            spec = getattr(sys.modules.get(package), "__spec__", None)
            if package not in COVERED and spec is not None and spec.name == package:  # and no mere alias
                self._stamp(spec, modules)

    def _stamp(self, spec: ModuleSpec, modules: Modules) -> None:
        """A module keeps its first stamp, since that is the code that stays loaded."""
        files = [Path(name).resolve() for name in map(file_of, modules.values()) if name]
        usual = locate(spec.name)
        if usual is None or not is_same(usual, spec):
            self._modules |= modules
            self._stamp_files(files)
            return
        version = EDITED if any(map(self._was_edited, files)) else self._versions[spec.name]
        if is_installed(usual) or any(file.suffix in EXTENSIONS for file in files):
            self._shared.setdefault(spec.name, version)
        else:
            self._modules |= modules
            self._stamps.setdefault(spec.name, version)

    def _stamp_failed_imports(self, error: Exception) -> None:
        """They leave no module behind, yet mending one must repeat the run."""
        stack = traceback.extract_tb(error.__traceback__)
        names = [frame.filename for frame in stack if frame.name == "<module>"]
        if isinstance(error, SyntaxError) and error.filename:
            names.append(error.filename)
        self._stamp_files(Path(name).resolve() for name in names if Path(name).is_file())
        if isinstance(error, ModuleNotFoundError) and error.name and locate(top_level(error.name)) is None:
            self._stamps[top_level(error.name)] = ABSENT

    def _stamp_files(self, files: Iterable[Path]) -> None:
        for file in files:
            self._stamps.setdefault(str(file), EDITED if self._was_edited(file) else source_digest(file))

    def _was_edited(self, file: Path) -> bool:
        """If so, its digest may not be that of the code that ran."""
        return file.exists() and self._began < file.stat().st_mtime <= time.time()


def is_same(usual: ModuleSpec, imported: ModuleSpec) -> bool:
    """A package without __init__.py has no origin to know it by, so unless installed it goes by its files."""
    return usual.origin == imported.origin and (usual.origin is not None or is_installed(usual))


def top_level(name: str) -> str:
    return name.partition(".")[0]


def file_of(module: ModuleType) -> str | None:
    return getattr(module, "__dict__", {}).get("__file__")  # getattr would wake a lazy module


def take_out(packages: Collection[str]) -> Modules:
    names = [name for name in sys.modules if top_level(name) in packages] if packages else []
    return {name: sys.modules.pop(name) for name in names}
