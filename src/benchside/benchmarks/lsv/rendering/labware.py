"""The things on the bench. Each has its origin where it meets the bench, unless it says otherwise."""

from functools import cache
from typing import NamedTuple

from PIL import Image, ImageDraw

from benchside.benchmarks.lsv.rendering.shapes import INK, Drawing, Shape, arc, box, label, line, moved, oval, polygon

BLUE, RED, PURPLE = "#1546e8", "#e01b24", "#8a22b8"
CLEAR, STEEL, WHITE = "#eef5f8", "#9aa3ae", "#ffffff"
TIP_LENGTH, TUBE_HEIGHT = 46, 62
TIP_COLOURS = {200: "#ffe14d", 1000: "#a5e3ff"}
_TIP_RADII = {200: 4.5, 1000: 8}


class Look(NamedTuple):
    bench: str
    wall: str
    glove: str


LOOKS = (
    Look("#c9b28c", "#e6e2d6", "#2fb5a8"),
    Look("#6f7780", "#d3dde4", "#f2a0c4"),
    Look("#a9bfa8", "#ece7dc", "#f08c2e"),
    Look("#b9bcc4", "#dfe8e0", "#2fb5a8"),
    Look("#8c7660", "#dcdce6", "#b9a6f2"),
    Look("#7d9a9c", "#eee6e0", "#f08c2e"),
)


def backdrop(look: Look, width: int, height: int, horizon: int) -> Image.Image:
    """A tiled wall above `horizon` and a flecked bench below it. The flecks show when the camera moves."""
    image = Image.new("RGB", (width, height), look.wall)
    pen = ImageDraw.Draw(image, "RGBA")
    for offset in range(20, width, 48):
        pen.line((offset, 0, offset, height), "#00000014")
        pen.line((0, offset, width, offset), "#00000014")
    pen.rectangle((0, horizon, width, height), look.bench)
    pen.line((0, horizon, width, horizon), "#00000050", 3)
    for n in range(90):
        x, y = n * n * 37 % width, horizon + n * 53 % (height - horizon)
        pen.line((x, y, x + 6 + n % 17, y), "#00000018")
    return image


@cache
def hand(glove: str) -> Drawing:
    """A right hand that grips whatever is at the origin. The wrist is at (36, 4)."""
    fingers = (box(glove, -9, y, 20, y + 8, 4) for y in (10, 2, -6))
    thumb = moved((box(glove, -4, -5, 26, 5, 5),), 2, -17, 22)
    return (oval(glove, 37, 4, 13, 15), oval(glove, 22, 2, 17, 18), *thumb, *fingers)


@cache
def pipette(volume: int) -> Drawing:
    """The origin is the end of the nozzle. The hand grips at (0, -58)."""
    colour, radius = TIP_COLOURS[volume], _TIP_RADII[volume] - 2
    return (
        polygon(WHITE, -radius, 0, radius, 0, radius + 2, -38, -radius - 2, -38),
        box(STEEL, -2, -106, 2, -90, 1),
        box(colour, -9, -111, 9, -104),
        box("#454c59", -21, -96, 0, -89),
        box("#454c59", -13, -96, 13, -36, 6),
        box(colour, -13, -92, 13, -79, 1),
        label(str(volume), 0, -85, 10),
        box(colour, -11, -39, 11, -31, 2),
    )


@cache
def tip(volume: int, liquid: str | None = None, level: float = 0) -> Drawing:
    """The origin is the open, wide end."""
    radius, colour = _TIP_RADII[volume], TIP_COLOURS[volume]
    shapes = [polygon(colour, -radius, 0, radius, 0, 1.5, TIP_LENGTH, -1.5, TIP_LENGTH)]
    if liquid:
        half, top = 1.5 + (radius - 1.5) * level, TIP_LENGTH * (1 - level)
        shapes.append(polygon(liquid, -half, top, half, top, 1.5, TIP_LENGTH, -1.5, TIP_LENGTH))
    return (*shapes, box(colour, -radius - 1, -3, radius + 1, 5, 1))


@cache
def tip_box(volume: int, taken: int = 0) -> Drawing:
    tips = (shape for x in (-19, 0, 19)[taken:] for shape in moved(tip(volume), x, -52))
    return (box(STEEL, -31, -32, 31, 0), *tips)


@cache
def tip_box_front(volume: int) -> Drawing:
    return (box(TIP_COLOURS[volume], -31, -24, 31, 0), label(f"{volume} uL", 0, -12, 12))


@cache
def tube(liquid: str | None, level: int, *, capped: bool = False, inverted: bool = False) -> Drawing:
    """`level` is the liquid's depth. It lies against the cap when the tube is `inverted`."""
    top = -TUBE_HEIGHT
    shapes = [polygon(CLEAR, -13, top, 13, top, 13, -12, 4, 0, -4, 0, -13, -12), box(CLEAR, -15, top, 15, top + 4, 1)]
    if liquid and inverted:
        shapes.append(box(liquid, -12, top + 4, 12, top + level, 0, None))
    elif liquid:
        shapes.append(polygon(liquid, -12, -level, 12, -level, 12, -12, 4, -1, -4, -1, -12, -12, edge=None))
    return (*shapes, *(moved(CAP, 0, top + 6) if capped else ()))


CAP = (box("#17a33c", -17, -14, 17, 0), *(line("#0b5e21", 1, x, -12, x, -2) for x in range(-12, 13, 6)))
SHADOW = (oval("#00000040", 0, 0, 9, 3, None),)
BIN = (
    polygon("#dfe3e6", -27, -58, 27, -58, 23, 4, -23, 4),
    oval(STEEL, 0, -58, 27, 5),
    *moved(tip(200), -20, -18, -68),
    *moved(tip(1000), 17, -26, 56),
)
BIN_FRONT = (box("#ff7a1a", -25, -12, 25, 5, 2), label("WASTE", 0, -3, 11))
SHAKING = tuple(line("#fff200", 3, x, -54 + abs(x) / 2, x * 1.1, -30, x, -6 - abs(x) / 2) for x in (-32, -24, 24, 32))
ICE_BACK = (
    oval("#1d5f8a", 0, -44, 46, 13),
    *(
        shape
        for n in range(14)
        for shape in moved((box("#e4f6ff", -7, -7, 7, 7, 2, "#6aa9c9"),), n % 7 * 11 - 33, n // 7 * 9 - 53, n * 37)
    ),
)
ICE_FRONT = (Shape((*arc(0, -44, 46, 13, 0, 180), *arc(0, -2, 38, 9, 0, 180)[::-1]), "#2b83ba"),)
LID = (
    box("#ffffff70", -45, -8, 45, 4, 4),
    oval("#ffffff90", 0, -8, 45, 13),
    box("#ffe14d", -20, -14, 8, -4, 1),
)


@cache
def rack(name: str) -> Drawing:
    return (box(WHITE, -20, -7, 20, 7), *((label(name, 0, 0, 10),) if name else ()))


@cache
def puddle(colour: str, half_width: int, half_depth: int = 5) -> Drawing:
    return (oval(colour, 0, 0, half_width, min(half_depth, half_width), None),)


@cache
def dish(liquid: str | None, radius: int) -> Drawing:
    pool = (oval(liquid, 0, -7, radius, radius / 4, None),) if liquid else ()
    return (oval(CLEAR, 0, -3, 42, 13), oval("#f7ecd0", 0, -10, 42, 13), *pool)


@cache
def vortexer(*, running: bool) -> Drawing:
    return (
        box(INK, -6, -48, 6, -36, 0),
        polygon(INK, -17, -56, 17, -56, 11, -45, -11, -45),
        polygon("#3e6b7a", -26, -40, 26, -40, 38, 4, -38, 4),
        oval(WHITE, -8, -16, 10, 10),
        line(INK, 2, -8, -16, -1 if running else -15, -22),
        oval("#3dff5c" if running else INK, 18, -16, 5, 5),
    )


@cache
def centrifuge(turn: int | None) -> Drawing:
    """Open if `turn` is None. Otherwise it is shut, and its rotor shows through the lid at that angle."""
    body = (box("#e9ebee", -56, -52, 56, 5, 12), box(INK, -36, -22, 10, -5), oval(INK, 0, -50, 50, 17))
    if turn is None:
        holes = (oval(INK, x, y, 6, 3) for x, y in arc(0, -50, 28, 8, 0, 345)[::3])
        lid = (oval("#e9ebee", 0, -92, 48, 32), oval("#5d7f9e", 0, -92, 34, 21))
        return (*lid, *body, oval(STEEL, 0, -50, 40, 13), *holes, oval(INK, 32, -14, 6, 6))
    streaks = (
        Shape(arc(0, -57, r, r / 3, a + turn, a + turn + 90), None, WHITE, 2) for r in (18, 32) for a in (0, 180)
    )
    lid = (oval("#e9ebee", 0, -55, 53, 20), oval("#5d7f9e", 0, -57, 40, 14))
    return (*body, *lid, *streaks, label("8000", -13, -13, 14, "#3dff5c"), oval("#3dff5c", 32, -14, 6, 6))


@cache
def scientist() -> Drawing:
    """From the waist up; the origin is where the bench hides the rest."""
    return (
        box("#f4f5f7", -62, -118, 62, 0, 0, "#a9afb8"),
        polygon("#f4f5f7", -62, -117, -48, -132, 48, -132, 62, -117, edge=None),
        box("#f4f5f7", 46, -124, 86, 0, 14, "#a9afb8"),
        polygon("#56657a", -16, -132, 16, -132, 0, -100),
        line("#a9afb8", 1, 0, -100, 0, 0),
        oval("#4a3526", 0, -166, 29, 29),
        oval("#c8956c", 0, -156, 25, 28),
        box("#d5ecf5", -24, -167, 24, -153, 5),
        *(oval(INK, x, -159, 2, 2) for x in (-10, 10)),
    )
