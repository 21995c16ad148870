"""Drawings as polygons, and a camera that pastes them into a frame. The y axis points down."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 480, 272
INK = "#30343c"
_OVERSAMPLING = 3

Point = tuple[float, float]


class Shape(NamedTuple):
    """A polygon; or a line if it has no fill; or a label centred on its first point."""

    points: tuple[Point, ...]
    fill: str | None
    edge: str | None = INK
    width: float = 1
    text: str = ""


Drawing = tuple[Shape, ...]


def polygon(fill: str | None, *xy: float, edge: str | None = INK, width: float = 1) -> Shape:
    return Shape(tuple(zip(xy[::2], xy[1::2], strict=True)), fill, edge, width)


def line(colour: str, width: float, *xy: float) -> Shape:
    return polygon(None, *xy, edge=colour, width=width)


def arc(x: float, y: float, rx: float, ry: float, start: int, end: int) -> tuple[Point, ...]:
    angles = map(math.radians, range(start, end + 1, 15))
    return tuple((x + rx * math.cos(angle), y + ry * math.sin(angle)) for angle in angles)


def oval(fill: str, x: float, y: float, rx: float, ry: float, edge: str | None = INK) -> Shape:
    return Shape(arc(x, y, rx, ry, 0, 345), fill, edge)


def box(fill: str, left: float, top: float, right: float, bottom: float, r: float = 3, edge: str | None = INK) -> Shape:
    corners = ((right - r, bottom - r), (left + r, bottom - r), (left + r, top + r), (right - r, top + r))
    points = (point for n, (x, y) in enumerate(corners) for point in arc(x, y, r, r, 90 * n, 90 * n + 90)[::2])
    return Shape(tuple(points), fill, edge)


def label(text: str, x: float, y: float, size: float, colour: str = INK) -> Shape:
    return Shape(((x, y),), colour, None, size, text)


def moved(drawing: Drawing, x: float = 0, y: float = 0, angle: float = 0) -> Drawing:
    """Turned clockwise about the origin by `angle` degrees, then shifted."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return tuple(
        shape._replace(points=tuple((x + a * cos - b * sin, y + a * sin + b * cos) for a, b in shape.points))
        for shape in drawing
    )


def ramp(now: float, start: float, end: float) -> float:
    """0 until `start`, 1 from `end`."""
    return min(1, max(0, (now - start) / (end - start)))


def along(now: float, keys: Sequence[tuple[float, Point]]) -> Point:
    """The place at `now` on a path that eases through (time, place) pairs."""
    for (start, (x0, y0)), (end, (x1, y1)) in pairwise(keys):
        if now < end:
            share = (1 - math.cos(math.pi * ramp(now, start, end))) / 2
            return x0 + (x1 - x0) * share, y0 + (y1 - y0) * share
    return keys[-1][1]


class Camera:
    """One frame: the part of `backdrop` that starts at the pixel `corner`, with drawings put on it at `scale`."""

    def __init__(self, backdrop: Image.Image, corner: tuple[int, int] = (0, 0), scale: float = 1) -> None:
        self.left, self.top = corner
        self.scale = scale
        self.image = backdrop.crop((self.left, self.top, self.left + WIDTH, self.top + HEIGHT))

    def put(self, drawing: Drawing, at: Point, angle: float = 0) -> None:
        sprite, left, top = _sprite(drawing, self.scale, round(angle))
        x, y = self._pixel(at)
        self.image.paste(sprite, (x + left, y + top), sprite)

    def sleeve(self, wrist: Point, shoulder: Point) -> None:
        """Drawn straight on the frame: it changes too often to be worth a sprite."""
        length = math.dist(wrist, shoulder)
        dx, dy = (wrist[1] - shoulder[1]) / length, (shoulder[0] - wrist[0]) / length
        sides = ((wrist, 14), (shoulder, 25), (shoulder, -25), (wrist, -14))
        corners = [self._pixel((x + dx * half, y + dy * half)) for (x, y), half in sides]
        ImageDraw.Draw(self.image).polygon(corners, "#f4f5f7", "#a9afb8")

    def _pixel(self, at: Point) -> tuple[int, int]:
        return round(at[0] * self.scale) - self.left, round(at[1] * self.scale) - self.top


@lru_cache(maxsize=256)
def _sprite(drawing: Drawing, scale: float, angle: int) -> tuple[Image.Image, int, int]:
    drawing = moved(drawing, angle=angle)
    xs, ys = zip(*(point for shape in drawing for point in shape.points), strict=True)
    left, top = math.floor(min(xs) * scale) - 3, math.floor(min(ys) * scale) - 3
    size = (math.ceil(max(xs) * scale) + 3 - left, math.ceil(max(ys) * scale) + 3 - top)
    image = Image.new("RGBA", (size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING))
    pen = ImageDraw.Draw(image)
    for shape in drawing:
        points = [((x * scale - left) * _OVERSAMPLING, (y * scale - top) * _OVERSAMPLING) for x, y in shape.points]
        width = round(shape.width * scale * _OVERSAMPLING)
        if shape.text:
            pen.text(points[0], shape.text, shape.fill, _font(width), "mm", stroke_width=1)
        elif shape.fill:
            pen.polygon(points, shape.fill)
            points.append(points[0])
        if shape.edge:
            pen.line(points, shape.edge, width)
    return image.reduce(_OVERSAMPLING), left, top


@lru_cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
