"""Network files. Each module has `read(content: bytes) -> Network`, and may have `write(network) -> str`."""

MODULES = {
    ".bif": "bif",
    ".net": "hugin",
    ".json": "records",
    ".xmlbif": "xmlbif",
    ".bifxml": "xmlbif",
    ".xml": "xmlbif",
}
