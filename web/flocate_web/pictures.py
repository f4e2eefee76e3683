"""An uploaded file as a picture that a browser shows, and its size as shown.

Nothing here decodes PNG or JPEG, so a plain install needs no imaging library. A plan goes to every
device of a site, so what a camera wrote beside the pixels (place, owner, a video) is left behind.
"""

import io
import re
import struct
import threading
import zlib
from typing import NamedTuple

from flocate.errors import FlocateError

MOST_PIXELS = 64_000_000  # a 50-megapixel photo fits
MOST_SIDE = 16_384  # the largest texture on common graphics chips
MOST_PICTURE_BYTES = 20_000_000
PDF_SIDE = 4000  # pixels: 3 cm each on a 120 m building

_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_DRAWING = {b"IHDR", b"PLTE", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"IDAT", b"IEND"}
_JPEG = b"\xff\xd8"
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # all that have a length, and the end
_JPEG_FRAMES = (0xC0, 0xC1, 0xC2)
_JPEG_NOTES = {*range(0xE1, 0xEE), 0xEF, 0xFE}  # JFIF's and Adobe's segments say how to decode
_EXIF = b"Exif\0\0"
_ORIENTATION = 0x0112
_PGM_HEADER = re.compile(rb"P([25])" + rb"(?:\s|#[^\n]*\n)+(\d{1,9})" * 3 + rb"\s")

_pdfium_turn = threading.Lock()  # PDFium is not thread-safe


class Picture(NamedTuple):
    content: bytes  # PNG or JPEG
    width: int
    height: int


def content_type(content: bytes) -> str:
    return "image/jpeg" if content.startswith(_JPEG) else "image/png"


def read(file: bytes, page: int = 1) -> Picture:
    """From PNG, JPEG, PGM, or one page of a PDF."""
    try:
        if file.startswith(_PNG):
            picture = _from_png(file)
        elif file.startswith(_JPEG):
            picture = _from_jpeg(file)
        elif file.startswith((b"P5", b"P2")):
            picture = _from_pgm(file)
        elif b"%PDF-" in file[:1024]:
            picture = _from_pdf(file, page)
        else:
            raise FlocateError("That file is not a PNG, JPEG, PGM or PDF. Save the plan as one.")
    except (ValueError, struct.error):
        raise FlocateError("That picture is damaged or cut short. Save it again.") from None
    if len(picture.content) > MOST_PICTURE_BYTES:
        raise FlocateError(
            f"That picture is more than {MOST_PICTURE_BYTES // 10**6} MB. Save it smaller."
        )
    return picture


def _check_size(width: int, height: int) -> None:
    if min(width, height) < 1:
        raise ValueError("no pixels")
    if width * height > MOST_PIXELS or max(width, height) > MOST_SIDE:
        raise FlocateError(
            f"That picture is {width:,} × {height:,} pixels, and the limit is "
            f"{MOST_PIXELS // 10**6} million, {MOST_SIDE:,} a side. Save it smaller."
        )


def _png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def _from_png(file: bytes) -> Picture:
    first, width, height = struct.unpack_from(">4sII", file, 12)
    if first != b"IHDR":
        raise ValueError("no header")
    _check_size(width, height)
    kept, at, kind = bytearray(_PNG), len(_PNG), b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", file, at)
        chunk = file[at : at + length + 12]
        if chunk != _png_chunk(kind, chunk[8:-4]):
            raise ValueError("wrong checksum")
        if kind in _PNG_DRAWING:
            kept += chunk
        at += len(chunk)
    return Picture(bytes(kept), width, height)


def _from_jpeg(file: bytes) -> Picture:
    kept, at, orientation = bytearray(_JPEG), len(_JPEG), 1
    width = height = 0
    while marker := _JPEG_MARKER.search(file, at):
        kept += file[at : marker.start()]  # the coded pixels lie between segments
        kind = marker[0][1]
        if kind == 0xD9:
            _check_size(width, height)
            size = (height, width) if orientation > 4 else (width, height)
            return Picture(bytes(kept + marker[0]), *size)
        at = marker.end() + struct.unpack_from(">H", file, marker.end())[0]
        data = file[marker.end() + 2 : at]
        if kind in _JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", data, 1)
        if kind == 0xE1 and data.startswith(_EXIF):
            orientation = _orientation(data[len(_EXIF) :])
            kept += _exif_segment(orientation)
        elif kind not in _JPEG_NOTES or data.startswith(b"ICC_PROFILE"):
            kept += file[marker.start() : at]
    raise ValueError("no end")


def _orientation(tiff: bytes) -> int:
    """EXIF's 1 to 8. Browsers turn the picture by it, and from 5 up that swaps its sides."""
    order = "<" if tiff.startswith(b"II") else ">"
    try:
        (start,) = struct.unpack_from(f"{order}I", tiff, 4)
        for entry in range(struct.unpack_from(f"{order}H", tiff, start)[0]):
            tag, value = struct.unpack_from(f"{order}H6xH", tiff, start + 2 + 12 * entry)
            if tag == _ORIENTATION and 1 <= value <= 8:
                return int(value)
    except struct.error:
        pass  # editors leave broken EXIF in good pictures
    return 1


def _exif_segment(orientation: int) -> bytes:
    tiff = struct.pack(">2sHIHHHIH2xI", b"MM", 42, 8, 1, _ORIENTATION, 3, 1, orientation, 0)
    return b"\xff\xe1" + struct.pack(">H", 2 + len(_EXIF + tiff)) + _EXIF + tiff


def _from_pgm(file: bytes) -> Picture:
    import numpy as np

    header = _PGM_HEADER.match(file)
    if not header:
        raise ValueError("no header")
    form, width, height, white = map(int, header.groups())
    _check_size(width, height)
    if not 0 < white < 65536:
        raise ValueError("no such depth")
    if form == 2:
        grey = np.fromstring(file[header.end() :], np.uint16, sep=" ")
    else:
        grey = np.frombuffer(file, ">u2" if white > 255 else "u1", width * height, header.end())
    shades = np.minimum(np.arange(65536) * 255 // white, 255).astype(np.uint8)
    rows = np.zeros((height, 1 + width), np.uint8)  # a PNG row starts with its filter: none
    for row, values in zip(rows, grey.reshape(height, width), strict=True):
        row[1:] = shades[values]
    chunks = [
        _png_chunk(b"IHDR", struct.pack(">IIB4x", width, height, 8)),
        _png_chunk(b"IDAT", zlib.compress(rows.data)),
        _png_chunk(b"IEND", b""),
    ]
    return Picture(_PNG + b"".join(chunks), width, height)


def _from_pdf(file: bytes, page: int) -> Picture:
    try:
        import pypdfium2
    except ImportError:
        raise FlocateError(
            "Reading a PDF needs flocate's coordinator extra. Upload a PNG or JPEG of the plan."
        ) from None
    try:
        with _pdfium_turn, pypdfium2.PdfDocument(file) as document:
            if not 1 <= page <= len(document):
                raise FlocateError(f"That PDF has no page {page}. Choose 1 to {len(document)}.")
            sheet = document[page - 1]
            bitmap = sheet.render(scale=PDF_SIDE / max(sheet.get_size()))
            image = bitmap.to_pil().copy()
            bitmap.close()
    except pypdfium2.PdfiumError:
        raise FlocateError("That PDF is damaged or needs a password. Export it again.") from None
    png = io.BytesIO()
    image.save(png, "PNG")
    return Picture(png.getvalue(), *image.size)
