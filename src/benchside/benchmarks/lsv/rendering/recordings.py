"""Whole protocols, seen from across the bench or through the scientist's glasses."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from PIL import Image

from benchside.benchmarks.lsv.rendering import labware as ware
from benchside.benchmarks.lsv.rendering.shapes import HEIGHT, WIDTH, Camera, Point, along, ramp

_BASE, _HORIZON, _HOVER = 305, 204, 190
_BLUE, _RED, _SAMPLE, _DISH, _VORTEXER, _CENTRIFUGE, _ICE = 44, 90, 146, 238, 342, 456, 578
_REST, _RACKED, _CAP, _LID = (250, 196), (_SAMPLE, _BASE), (112, 340), (300, 344)
_GRIP = (10, -52)  # the hand's place on a tube, clear of the liquid


class Step(NamedTuple):
    text: str
    start: float
    end: float


@dataclass
class _Bench:
    hand: Point = _REST
    pipette: bool = False
    in_tip: str | None = None
    drop: Point | None = None
    tube: Point | None = _RACKED
    tube_angle: float = 0
    liquid: str | None = None
    level: int = 12
    cap: Point | None = _CAP
    lid: Point | None = _LID
    pool: int = 0
    dish: Point = (_DISH, _BASE)
    dish_angle: float = 0
    vortexing: bool = False
    rotor: int | None = None


def _transfer(bench: _Bench, now: float, source: float, target: Point, liquid: str | None) -> float:
    """Pipette from the tube at `source` to `target`. Returns the share that has been dispensed."""
    above, inside, over = (source, _HOVER - 58), (source, _BASE - 120), (target[0], _HOVER - 58)
    times = (0, 0.08, 0.14, 0.4, 0.47, 0.56, 0.62, 0.93, 1)
    places = (_REST, above, inside, inside, above, over, target, target, over)
    bench.hand, bench.pipette = along(now, list(zip(times, places, strict=True))), 0.05 < now < 0.97
    bench.in_tip = liquid if 0.2 < now < 0.85 else None
    return ramp(now, 0.62, 0.9)


def _add(source: float, liquid: str, bench: _Bench, now: float) -> None:
    if share := _transfer(bench, now, source, (_SAMPLE, _BASE - 144), liquid):
        bench.liquid = liquid if bench.liquid is None else ware.PURPLE
        bench.level += round(11 * share)


def _dispense(bench: _Bench, now: float) -> None:
    share = _transfer(bench, now, _SAMPLE, (_DISH, _BASE - 150), bench.liquid)
    bench.level -= round(18 * ramp(now, 0.14, 0.4))
    bench.pool = round(32 * share)
    if 0 < share < 1:
        bench.drop = _DISH, _BASE - 40 + 26 * (share * 3 % 1)


def _carry(bench: _Bench, now: float, start: Point, end: Point, grip: Point, *, back: bool, by: float = 0.3) -> Point:
    """Where a thing is that the hand takes to `end`, holds there from `by`, and perhaps brings `back`."""
    high = min(start[1], end[1]) - 36
    keys = [(0.08, start), (0.13, (start[0], high)), (by - 0.06, (end[0], high)), (by, end)]
    if back:
        keys += [(0.8, end), (0.84, (end[0], high)), (0.91, (start[0], high)), (0.95, start)]
    x, y = along(now, keys)
    held = (x + grip[0], y + grip[1])
    bench.hand = along(now, [(0, _REST), (0.08, held), (0.95, held), (1, _REST)])
    return x, y


def _cap(bench: _Bench, now: float) -> None:
    x, y = _carry(bench, now, _CAP, (_SAMPLE, _BASE - ware.TUBE_HEIGHT + 6), (16, -16), back=False, by=0.5)
    bench.cap = (x, y) if now < 0.5 else None
    if 0.5 < now < 0.95:
        bench.hand = bench.hand[0] + 5 * math.sin(now * 50), bench.hand[1]


def _vortex(bench: _Bench, now: float) -> None:
    bench.tube = _carry(bench, now, _RACKED, (_VORTEXER, _BASE - 50), _GRIP, back=True)
    if 0.3 <= now <= 0.8:
        bench.vortexing, bench.tube_angle = True, 9 * math.copysign(1, math.sin(now * 110))


def _invert(bench: _Bench, now: float) -> None:
    x, y = bench.tube = _carry(bench, now, _RACKED, (_SAMPLE + 40, _BASE - 64), (14, -31), back=True, by=0.22)
    turns = [(0.22, 0), (0.26, 180), (0.47, 180), (0.51, 0), (0.55, 180), (0.76, 180), (0.8, 0)]
    bench.tube_angle = along(now, [(time, (angle, 0)) for time, angle in turns])[0]
    # It turns about its middle, and its origin is its bottom.
    angle, half = math.radians(bench.tube_angle), ware.TUBE_HEIGHT / 2
    bench.tube = x - half * math.sin(angle), y - half + half * math.cos(angle)


def _spin(bench: _Bench, now: float) -> None:
    bench.tube = _carry(bench, now, _RACKED, (_CENTRIFUGE, _BASE - 44), _GRIP, back=True)
    if 0.36 < now < 0.76:
        bench.tube, bench.rotor, bench.hand = None, round(now * 55) % 4 * 45, (_CENTRIFUGE + 40, _BASE - 96)


def _chill(bench: _Bench, now: float) -> None:
    bench.tube = _carry(bench, now, _RACKED, (_ICE, _BASE - 22), _GRIP, back=False, by=0.4)
    if now > 0.75:
        bench.hand = along(now, [(0.75, (_ICE + 10, _BASE - 74)), (0.85, (_ICE - 30, _BASE - 140))])


def _cover(bench: _Bench, now: float) -> None:
    at = _carry(bench, now, _LID, (_DISH, _BASE - 8), (42, -10), back=False, by=0.7)
    bench.lid = at if now < 0.7 else None


def _rock(bench: _Bench, now: float) -> None:
    x, y = _carry(bench, now, (_DISH, _BASE), (_DISH, _BASE - 48), (44, -8), back=True, by=0.2)
    swing = math.sin(ramp(now, 0.2, 0.8) * 4 * math.pi)
    bench.dish, bench.dish_angle = (x + 12 * swing, y), 5 * round(5 * swing)
    bench.hand = bench.hand[0] + 12 * swing, bench.hand[1] + 18 * swing


_ACTIONS: dict[str, Callable[[_Bench, float], None]] = {
    "Add blue buffer to the sample tube.": partial(_add, _BLUE, ware.BLUE),
    "Add red dye to the sample tube.": partial(_add, _RED, ware.RED),
    "Close the cap of the sample tube.": _cap,
    "Vortex the tube.": _vortex,
    "Invert the tube several times.": _invert,
    "Spin the tube in the centrifuge.": _spin,
    "Put the tube on ice.": _chill,
    "Dispense the mixture from the tube into the dish.": _dispense,
    "Put the lid on the dish.": _cover,
    "Rock the dish from side to side.": _rock,
}


def recording_frames(
    steps: Sequence[Step], *, scene: int, egocentric: bool, count: int, rate: float
) -> Iterator[Image.Image]:
    """The steps at their times, in seconds. Between steps the hand rests."""
    look = ware.LOOKS[scene % len(ware.LOOKS)]
    if egocentric:
        backdrop = ware.backdrop(look, 700, 380, 100)
    else:
        backdrop = ware.backdrop(look, WIDTH, HEIGHT, round(_HORIZON * 0.75))
    gaze: float = _REST[0]
    for index in range(count):
        time = index / rate
        bench = _bench_at(steps, time)
        gaze += (bench.hand[0] - gaze) * 0.35
        if egocentric:
            left = min(200, max(7, gaze - 240)) + 7 * math.sin(time * 1.9)
            camera = Camera(backdrop, (round(left), round(76 + 6 * math.sin(time * 2.7))))
            shoulder = (bench.hand[0] + 150, 420.0)
        else:
            camera = Camera(backdrop, scale=0.75)
            body = min(590, 150 + gaze * 0.9)
            camera.put(ware.scientist(), (body, _HORIZON - 2))
            shoulder = (body - 44, 100.0)
        yield _draw(bench, camera, look.glove, shoulder)


def _bench_at(steps: Sequence[Step], time: float) -> _Bench:
    bench = _Bench()
    for text, start, end in sorted(steps, key=lambda step: step.start):
        if time >= start:
            _ACTIONS[text](bench, ramp(time, start, end))
        if time >= end:
            bench.hand = _REST
    return bench


def _draw(bench: _Bench, camera: Camera, glove: str, shoulder: Point) -> Image.Image:
    x, y = bench.hand
    camera.put(ware.vortexer(running=bench.vortexing), (_VORTEXER, _BASE))
    camera.put(ware.centrifuge(bench.rotor), (_CENTRIFUGE, _BASE))
    camera.put(ware.ICE_BACK, (_ICE, _BASE))
    for place, liquid, name in ((_BLUE, ware.BLUE, "buffer"), (_RED, ware.RED, "dye")):
        camera.put(ware.tube(liquid, 36), (place, _BASE))
        camera.put(ware.rack(name), (place, _BASE + 3))
    camera.put(ware.dish(bench.liquid if bench.pool else None, bench.pool), bench.dish, bench.dish_angle)
    if bench.lid:
        camera.put(ware.LID, bench.lid)
    else:
        camera.put(ware.LID, (bench.dish[0], bench.dish[1] - 8), bench.dish_angle)
    if bench.tube:
        tube = ware.tube(bench.liquid, bench.level, capped=not bench.cap, inverted=bench.tube_angle > 100)
        camera.put(tube, bench.tube, bench.tube_angle)
        if bench.vortexing:
            camera.put(ware.SHAKING, bench.tube)
    camera.put(ware.rack("sample"), (_SAMPLE, _BASE + 3))
    camera.put(ware.ICE_FRONT, (_ICE, _BASE))
    if bench.cap:
        camera.put(ware.CAP, bench.cap)
    if bench.drop and bench.liquid:
        camera.put(ware.puddle(bench.liquid, 4), bench.drop)
    camera.sleeve((x + 40, y + 4), shoulder)
    if bench.pipette:
        camera.put(ware.pipette(1000), (x, y + 58))
        camera.put(ware.tip(1000, bench.in_tip, 0.8), (x, y + 58))
    camera.put(ware.hand(glove), bench.hand)
    return camera.image
