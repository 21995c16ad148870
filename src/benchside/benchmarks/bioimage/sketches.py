"""Truth and result in one picture, as outlines, as marks or plotted against each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Grey = NDArray[np.uint8]
Points = NDArray[np.float64]

SIDE, STRIP, MOST_MARKS = 600, 40, 3000
# Okabe and Ito's sky blue and orange. The truth is also the wider of the two, so it shows where they agree.
TRUTH, RESULT = (86, 180, 233), (230, 159, 0)


def outlines(title: str, backdrop: Grey | None, truth: NDArray[Any], result: NDArray[Any] | None) -> Image.Image:
    """Of two planes of labels. A `result` of None could not be used."""
    pixels = np.array(_canvas(backdrop, truth.shape))
    rows, columns = (
        ((np.arange(shown) + 0.5) * length / shown).astype(int)
        for shown, length in zip(pixels.shape, truth.shape, strict=False)
    )
    wide = _edges(truth[np.ix_(rows, columns)])
    pixels[wide | _edges(wide)] = TRUTH
    if result is not None:
        pixels[_edges(result[np.ix_(rows, columns)])] = RESULT
    return _titled(Image.fromarray(pixels), title, "truth", "no usable result" if result is None else "result")


def marks(
    title: str, backdrop: Grey | None, shape: tuple[float, ...], truth: Points, result: Points | None
) -> Image.Image:
    """Points are x and y, on a field of `shape` pixels in which the first pixel's centre is 0."""
    picture = _canvas(backdrop, shape)
    pen, size = ImageDraw.Draw(picture), np.array(shape[::-1])

    def draw(name: str, points: Points, *, cross: bool) -> str:
        inside = points[((points >= -1) & (points <= size)).all(axis=1)]
        drawn = inside[:: -(-len(inside) // MOST_MARKS) or 1]
        for x, y in ((drawn + 0.5) * picture.size / size).astype(int).tolist():
            (_cross if cross else _ring)(pen, x, y)
        return f"{name}: {len(points):,}" + f" ({len(drawn):,} shown)" * (len(drawn) < len(points))

    true = draw("truth", truth, cross=False)
    found = "no usable result" if result is None else draw("result", result, cross=True)
    return _titled(picture, title, true, found, as_marks=True)


def scatter(title: str, pairs: Points, *, same_scale: bool) -> Image.Image:
    """Each row is a true value and the result's. With `same_scale`, the diagonal shows where they are equal."""
    left, top, side = 80, 15, 340
    picture = Image.new("RGB", (left + side + 40, top + side + 45))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(13)
    drawn = pairs[np.isfinite(pairs).all(axis=1)][:MOST_MARKS]
    low, high = (np.broadcast_to(limit(drawn, axis=None if same_scale else 0), 2) for limit in (np.min, np.max))
    room = np.where(high > low, 0, np.abs(high) / 10 + (high == 0))
    low, high = low - room, high + room
    pen.rectangle((left - 8, top - 8, left + side + 8, top + side + 8), outline="grey")
    if same_scale:
        pen.line((left, top + side, left + side, top), TRUTH, 2)
    for x, y in ((drawn - low) / (high - low) * side).astype(int).tolist():
        _cross(pen, left + x, top + side - y)
    for place, limits in ((0, low), (side, high)):
        pen.text((left + place, top + side + 14), f"{limits[0]:.3g}", "white", font, "mt")
        pen.text((left - 14, top + side - place), f"{limits[1]:.3g}", "white", font, "rm")
    pen.text((left + side // 2, top + side + 20), "truth", "white", font, "mt")
    pen.text((left - 14, top + side // 2), "result", "white", font, "rm")
    found = f"{len(drawn):,} of {len(pairs):,} values"
    return _titled(picture, title, "result = truth" if same_scale else "", found, as_marks=True, ring=False)


def _canvas(backdrop: Grey | None, shape: tuple[float, ...]) -> Image.Image:
    height, width = (max(1, round(length * SIDE / max(shape))) for length in shape)
    if backdrop is None:
        return Image.new("RGB", (width, height))
    # Dimmed, so that the colours stand out on its brightest parts.
    return Image.fromarray(backdrop // 4 * 3).resize((width, height), Image.Resampling.BOX).convert("RGB")


def _edges(labels: NDArray[Any]) -> NDArray[np.bool_]:
    """The pixels on both sides of each border."""
    edges = np.zeros(labels.shape, bool)
    for values, marked in ((labels, edges), (labels.T, edges.T)):
        differs = values[1:] != values[:-1]
        marked[1:] |= differs
        marked[:-1] |= differs
    return edges


def _ring(pen: ImageDraw.ImageDraw, x: int, y: int) -> None:
    pen.ellipse((x - 6, y - 6, x + 6, y + 6), outline=TRUTH, width=2)


def _cross(pen: ImageDraw.ImageDraw, x: int, y: int) -> None:
    pen.rectangle((x - 3, y, x + 4, y + 1), RESULT)
    pen.rectangle((x, y - 3, x + 1, y + 4), RESULT)


def _titled(
    picture: Image.Image, title: str, truth: str, result: str, *, as_marks: bool = False, ring: bool = True
) -> Image.Image:
    page = Image.new("RGB", (max(picture.width, 460), picture.height + STRIP))
    page.paste(picture, (0, STRIP))
    pen, font, x, y = ImageDraw.Draw(page), ImageFont.load_default(13), 6, 30
    pen.text((x, 11), " ".join(title.split())[:200], "white", font, "lm")
    if truth:
        if as_marks and ring:
            _ring(pen, x + 8, y)
        else:
            pen.line((x, y, x + 16, y), TRUTH, 4)
        pen.text((x + 22, y), truth, TRUTH, font, "lm")
        x += round(pen.textlength(truth, font)) + 40
    if as_marks:
        _cross(pen, x + 8, y)
    else:
        pen.line((x, y, x + 16, y), RESULT, 2)
    pen.text((x + 22, y), result, RESULT, font, "lm")
    return page
