"""Finding a data file: in the folder that CAUSAL_DATA names, in the cache, or else on the web."""

import os
from pathlib import Path, PurePosixPath

import platformdirs

from causal.base.errors import InputError

EMBEDDED = Path(__file__).with_name("embedded")
GITHUB = "https://raw.githubusercontent.com"
ADDRESSES = {
    "networks": f"{GITHUB}/pgmpy/pgmpy/94105f10d4177e4420e2fa6766d819c19aa6b66e/pgmpy/utils/example_models",
    "sachs": f"{GITHUB}/cmu-phil/example-causal-datasets/a23adc349a23fc34d258193b45c60522ca6355b4"
    "/real/sachs/data",
    "chambers": "https://causalchamber.s3.eu-central-1.amazonaws.com/downloadables",
}
CHECKSUMS = {
    file: checksum
    for checksum, file in map(str.split, Path(__file__).with_name("checksums.txt").read_text().splitlines())
}


def locate(file: str) -> Path:
    """The path of a file in `CHECKSUMS`, once its SHA-256 has been checked."""
    import pooch

    folder, name = PurePosixPath(file).parts
    if (root := os.environ.get("CAUSAL_DATA")) and (own := Path(root, file)).exists():
        if pooch.file_hash(str(own)) != CHECKSUMS[file]:
            raise InputError(f"{own} is not the published file: its SHA-256 should be {CHECKSUMS[file]}.")
        return own
    address, cache = f"{ADDRESSES[folder]}/{name}", platformdirs.user_cache_path("causal") / "data" / folder
    try:
        return Path(pooch.retrieve(address, CHECKSUMS[file], name, cache))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Can't download {address}: {error} To work offline, save it as {file} in a folder, and name "
            "that folder in the environment variable CAUSAL_DATA."
        ) from None
