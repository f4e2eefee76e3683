"""Chromium, and a drawn plan to show in it. The page benchmark uses these too."""

import io
import shutil
from contextlib import contextmanager

from PIL import Image, ImageDraw
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
PHONE = {"viewport": {"width": 390, "height": 760}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 900}}
PIXELS_PER_METRE = 40
MARGIN_METRES = 1

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)
        try:
            yield browser
        finally:
            browser.close()


def plan_of(level):
    """A PNG of the level's walls, and the ROS YAML that lays it under them."""
    right, top = (max(room.bounds[side] for room in level.rooms) + MARGIN_METRES for side in (2, 3))

    def pixel(x, y):
        return round((x + MARGIN_METRES) * PIXELS_PER_METRE), round((top - y) * PIXELS_PER_METRE)

    image = Image.new("RGB", pixel(right, -MARGIN_METRES), "white")
    for room in level.rooms:
        corners = [pixel(*corner) for corner in room.outline]
        ImageDraw.Draw(image).polygon(corners, outline="#445", width=4)
    file = io.BytesIO()
    image.save(file, "PNG")
    origin = [-MARGIN_METRES, -MARGIN_METRES, 0]
    return file.getvalue(), f"resolution: {1 / PIXELS_PER_METRE}\norigin: {origin}"


def on_screen(page, x, y):
    """Where the browser shows a position on `plan_of`'s picture, judged by the picture itself."""
    picture = page.locator("img.plan")
    page.wait_for_function("() => document.querySelector('img.plan').naturalWidth")
    settle(page)
    box = picture.bounding_box()
    scale = PIXELS_PER_METRE * box["width"] / picture.evaluate("image => image.naturalWidth")
    return (
        box["x"] + (x + MARGIN_METRES) * scale,
        box["y"] + box["height"] - (y + MARGIN_METRES) * scale,
    )


def settle(page):
    page.evaluate("() => new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")


def colour_at(page, x, y):
    """Red, green, blue and opacity of what is drawn over the plan at a position."""
    return page.locator("canvas").evaluate(
        """(canvas, [x, y]) => {
            const { left, top } = canvas.getBoundingClientRect();
            const at = [x - left, y - top].map((pixels) => pixels * devicePixelRatio);
            return [...canvas.getContext("2d").getImageData(...at, 1, 1).data];
        }""",
        on_screen(page, x, y),
    )


def press(page, name):
    """Press a button, in the dialog if one is open."""
    scope = page.locator("dialog") if page.locator("dialog[open]").count() else page
    scope.get_by_role("button", name=name, exact=True).click()


def answer(page, action, **fields):
    """Fill in the dialog that is about to open, and see it close."""
    dialog = page.wait_for_selector("dialog[open]")
    for name, value in fields.items():
        page.locator(f"dialog [name={name}]").fill(str(value))
    press(page, action)
    dialog.wait_for_element_state("hidden")


def upload(page, button, files):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(
        [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]
    )
