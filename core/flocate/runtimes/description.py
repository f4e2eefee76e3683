"""The JSON description inside every model: its version, names, origins and calibration.

Interpreters trust their files, and may crash or answer wrongly on a damaged one. So in a .tflite
or .onnx file the description holds a checksum of the whole file, which is checked first.
"""

import json
import zlib

from flocate.errors import FlocateError
from flocate.runtimes import About

VERSION = 1

_MARK = b'{"flocate_model":'
_UNSEALED = b"00000000"


def encode(about: About) -> bytes:
    head = {"flocate_model": VERSION, "crc32": _UNSEALED.decode()}
    return json.dumps(head | about, separators=(",", ":")).encode()


def decode(text: bytes) -> About:
    """Whatever follows the JSON is ignored."""
    about: About = json.JSONDecoder().raw_decode(text.decode("latin-1"))[0]
    version = about.pop("flocate_model")
    if version != VERSION:
        raise FlocateError(
            f"The model is in format {version}, and this flocate reads format {VERSION}. "
            "Upgrade flocate."
        )
    del about["crc32"]
    return about


def damaged(suffix: str) -> FlocateError:
    return FlocateError(
        f"This is not a whole flocate {suffix} model: it is cut short, damaged or another kind of "
        "file. Copy it again, or write a new one with flocate train."
    )


def seal(file: bytes) -> bytes:
    """Fill in the checksum: the CRC-32 of the file with zeros in its place."""
    start = _checksum_at(file)
    return b"%b%08x%b" % (file[:start], zlib.crc32(file), file[start + 8 :])


def unseal(file: bytes, suffix: str) -> About:
    try:
        start = _checksum_at(file)
    except ValueError:
        raise damaged(suffix) from None
    if seal(file[:start] + _UNSEALED + file[start + 8 :]) != file:
        raise damaged(suffix)
    about = decode(file[file.index(_MARK) :])
    if about["suffix"] != suffix:
        raise FlocateError(f"This is a {about['suffix']} model, named {suffix}. Rename it.")
    return about


def _checksum_at(file: bytes) -> int:
    return file.index(b'"crc32":"', file.index(_MARK)) + len(b'"crc32":"')
