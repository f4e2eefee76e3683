import contextlib
import io
import struct
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps, PngImagePlugin

from flocate.errors import FlocateError
from flocate_web import pictures

NOISE = np.random.default_rng(0).integers(0, 256, (30, 50, 3), np.uint8)


def saved(kind, mode="RGB", **options):
    file = io.BytesIO()
    Image.fromarray(NOISE).convert(mode).save(file, kind, **options)
    return file.getvalue()


def shown(content):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGBA"))


@pytest.mark.parametrize(
    "file",
    [
        *(saved("PNG", mode) for mode in ("RGB", "RGBA", "P", "1")),
        *(saved("JPEG", mode) for mode in ("RGB", "L", "CMYK")),
        saved("JPEG", progressive=True, optimize=True),
        saved("JPEG", restart_marker_rows=1),
        saved("PPM", "L"),
    ],
    ids=lambda file: file[:4].hex(),
)
def test_a_picture_keeps_its_pixels(file):
    picture = pictures.read(file)
    assert (picture.width, picture.height) == (50, 30)
    assert (shown(picture.content) == shown(file)).all()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("endian", "<>")
def test_a_photo_stays_upright_and_loses_what_the_camera_noted(orientation, endian):
    exif = Image.Exif()
    exif.endian = endian
    exif.update({0x010F: "PrivateMake", 0x0112: orientation})
    photo = saved("JPEG", exif=exif, comment="PrivateComment")
    picture = pictures.read(photo + b"PrivateVideo")
    assert b"Private" not in picture.content
    assert shown(photo).shape[:2] == (picture.height, picture.width)
    assert (shown(picture.content) == shown(photo)).all()


def test_a_png_loses_its_notes():
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Author", "Private")
    assert b"Private" not in pictures.read(saved("PNG", pnginfo=notes)).content


@pytest.mark.parametrize(
    "file",
    [
        b"P5\n# CREATOR: map_saver.cpp 0.050 m/pix\n3 1\n255\n\x00\x0a\xff",
        b"P5 3 1 65535 \x00\x00\x0a\x0a\xff\xff",
        b"P2\r\n3 1\r\n# depth\r\n51\r\n0 2\r\n51\r\n",
    ],
)
def test_every_kind_of_pgm_becomes_the_same_png(file):
    assert shown(pictures.read(file).content)[0, :, 0].tolist() == [0, 10, 255]


def test_a_pdf_gives_the_page_asked_for():
    file = saved("PDF", save_all=True, append_images=[Image.new("L", (10, 400), 0)])
    picture = pictures.read(file, page=2)
    assert (picture.width, picture.height) == (100, pictures.PDF_SIDE)
    assert shown(picture.content)[200, 50, 0] == 0
    with pytest.raises(FlocateError, match="1 to 2"):
        pictures.read(file, page=3)


def test_a_plain_install_reads_pictures_and_says_what_a_pdf_needs(monkeypatch):
    files = [saved("PNG"), saved("JPEG"), saved("PPM", "L"), saved("PDF")]
    for module in ("PIL", "PIL.Image", "pypdfium2"):
        monkeypatch.setitem(sys.modules, module, None)
    assert [pictures.read(file).width for file in files[:3]] == [50] * 3
    with pytest.raises(FlocateError, match="coordinator extra"):
        pictures.read(files[3])


@pytest.mark.parametrize(
    ("file", "complaint"),
    [
        (b"", "not a PNG"),
        (b"<svg onload='alert(1)'/>", "not a PNG"),
        (saved("PNG")[:-30], "cut short"),
        (saved("JPEG")[:-30], "cut short"),
        (saved("PPM", "L")[:-30], "cut short"),
        (b"P2 2 1 255 1 x", "damaged"),
        (b"%PDF-1.4 nothing", "damaged"),
        (saved("PNG")[:16] + struct.pack(">II", 9000, 9000), "9,000 × 9,000"),
        (b"P5 99999 1 255 ", "99,999"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(file, complaint):
    with pytest.raises(FlocateError, match=complaint):
        pictures.read(file)


@given(
    st.sampled_from([saved("PNG"), saved("JPEG", exif=b"Exif\0\0II*\0"), saved("PPM", "L")]),
    st.integers(0, 200),
    st.binary(max_size=8),
)
def test_damage_gives_a_picture_or_a_clear_error(file, at, junk):
    with contextlib.suppress(FlocateError):
        picture = pictures.read(file[:at] + junk + file[at + 4 :])
        assert 0 < picture.width * picture.height <= pictures.MOST_PIXELS
