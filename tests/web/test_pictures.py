"""Photographs as they are served: right to look at, and without what the camera recorded."""

import io
import re

import pytest
from harness import ROOT, Site
from PIL import ExifTags, Image, ImageCms

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def photograph(kind):
    """Return a picture that is red on the left, and is to be turned a quarter so that red is on top."""
    picture = Image.new("RGB", (64, 32), "blue")
    picture.paste("red", (0, 0, 32, 32))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.BodySerialNumber] = "SERIAL77"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = "HOMETOWN"
    stream = io.BytesIO()
    picture.save(stream, kind, exif=exif, xmp=b"<x>HOMETOWN</x>", icc_profile=PROFILE)
    return stream.getvalue()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    plain = io.BytesIO()
    Image.new("RGB", (4, 4)).save(plain, "png")
    files = {f"a.{kind}": photograph(kind) for kind in ("jpeg", "png", "webp")}
    files["a.heic"] = (ROOT / "tests/data/photograph.heic").read_bytes()
    files["plain.png"] = plain.getvalue()
    site = Site(tmp_path_factory.mktemp("site"), files | {"a.md": " ".join(f"![[{name}]]" for name in files)})
    with site.serving(PHOTO=site.notes / "a.jpeg"):
        yield site


@pytest.fixture(params=["/files/a.jpeg", "/files/a.png", "/files/a.webp", "/files/a.heic", "/photo"])
def response(request, site):
    return site.public.get(request.param)


@pytest.fixture
def picture(response):
    return Image.open(io.BytesIO(response.content))


def test_a_picture_has_no_place_or_camera(response, picture):
    assert not re.search(b"SERIAL77|HOMETOWN", response.content)
    assert not picture.getexif()


def test_a_picture_is_served_as_what_it_is(response, picture):
    assert response.headers["content-type"] == picture.get_format_mimetype()


def test_a_picture_is_upright(picture):
    red, _, _ = picture.getpixel((16, 8))
    assert picture.size == (32, 64)
    assert red > 200


def test_a_picture_keeps_its_colour_profile(picture):
    assert b"sRGB" in picture.info["icc_profile"].replace(b"\0", b"")


def test_a_picture_with_nothing_to_remove_is_served_unchanged(site):
    assert site.public.get("/files/plain.png").content == (site.notes / "plain.png").read_bytes()
