"""The one way in which a file is written."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path


def write_file(path: str | Path, content: str | bytes | Iterable[bytes]) -> None:
    """Replace a file only once its new content is whole and on the disk. Text is written as UTF-8.

    A link keeps pointing at its file, and the file keeps its permissions.
    """
    if isinstance(content, str):
        content = content.encode()
    pieces = [content] if isinstance(content, bytes) else content
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device, such as /dev/stdout
        Path(path).write_bytes(b"".join(pieces))
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                target.open("ab").close()  # raises if it is read-only, which renaming would ignore
                shutil.copymode(target, draft)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # the user knows no draft
    finally:
        if draft.exists():
            draft.unlink()
