"""The short pipetting clips: four beats each, and the same bench whatever the label."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from PIL import Image

from benchside.benchmarks.lsv.rendering import labware as ware
from benchside.benchmarks.lsv.rendering.shapes import HEIGHT, WIDTH, Camera, Drawing, Point, along, ramp

# A mistake's clips take its scripts in turn. One that does not begin with `fit` or `force` begins with a tip on.
SCRIPTS = {
    "none": (
        "fit blue dispense eject",
        "red dispense eject fit",
        "fit red dispense eject",
        "blue dispense eject fit",
        "fit blue dispense lift",
        "red dispense lift eject",
    ),
    "reuse_tip": ("fit blue dispense red", "red dispense blue dispense"),
    "reuse_same_tip": ("fit red blue dispense", "blue red dispense eject"),
    "surface_contamination": ("fit blue drag dispense", "red drag dispense eject"),
    "early_release": ("fit red drop lift", "blue drop lift fit"),
    "wrong_tip_for_pipette": ("force lift blue lift", "force lift red lift"),
}
_LAYOUTS = ("boxes tubes free bin", "bin free tubes boxes", "tubes free boxes bin")
_SPANS = {"boxes": 140, "tubes": 144, "free": 104, "bin": 66}
_BASE, _HOVER, _FRONT = 238, 116, 252
_TRAVEL = 0.26  # of a beat; the rest shows the event
_LIQUIDS = {"blue": ware.BLUE, "red": ware.RED}


@dataclass
class _Bench:
    places: dict[str, float]
    volume: int
    tip_volume: int
    nozzle: Point
    has_tip: bool
    tilt: float = 0
    askew: float = 0
    liquid: str | None = None
    level: float = 0
    taken: int = 0
    sample: str | None = None
    sample_level: int = 0
    litter: list[tuple[Drawing, Point, float]] = field(default_factory=list)

    def tip(self) -> Drawing:
        return ware.tip(self.tip_volume, self.liquid, round(self.level, 1))


def pipetting_frames(script: str, *, source: int, volume: int, tip_volume: int, count: int) -> Iterator[Image.Image]:
    """`source` sets the bench's colours and layout, and nothing else."""
    beats = script.split()
    look, places = ware.LOOKS[source % len(ware.LOOKS)], _places(source)
    backdrop = ware.backdrop(look, WIDTH, HEIGHT, 130)
    for index in range(count):
        bench = _Bench(places, volume, tip_volume, (WIDTH / 2, _HOVER), beats[0] not in ("fit", "force"))
        done, part = divmod(index * len(beats), count)
        for beat in beats[:done]:
            _act(bench, beat, 1)
        if (now := part / count) >= _TRAVEL:
            _act(bench, beats[done], ramp(now, _TRAVEL, 0.9))
        else:
            x, y = _target(bench, beats[done])
            path = [(-0.07, bench.nozzle), (0.02, (bench.nozzle[0], _HOVER)), (0.18, (x, _HOVER)), (_TRAVEL, (x, y))]
            bench.nozzle, bench.tilt = along(now, path), 0
        yield _draw(bench, Camera(backdrop), look.glove)


def _places(source: int) -> dict[str, float]:
    places, left = {}, 8.0
    for group in _LAYOUTS[source % len(_LAYOUTS)].split():
        places[group] = left + _SPANS[group] / 2
        left += _SPANS[group]
    boxes, tubes, side = places["boxes"], places["tubes"], 48 if source % 2 else -48
    return places | {"200": boxes - 34, "1000": boxes + 34, "blue": tubes - side, "sample": tubes, "red": tubes + side}


def _target(bench: _Bench, beat: str) -> Point:
    if beat in ("fit", "force"):
        return bench.places[str(bench.tip_volume)] - 19, _BASE - 52
    if beat == "dispense":
        return bench.places["sample"], _BASE - 88
    if beat in _LIQUIDS:
        return bench.places[beat], _BASE - 62
    if beat == "drag":
        return bench.places["free"] - 14, _FRONT - ware.TIP_LENGTH * math.cos(math.radians(20))
    if beat == "eject":
        return bench.places["bin"], _BASE - 92
    return bench.places["free"], _HOVER


def _act(bench: _Bench, beat: str, progress: float) -> None:
    x, y = bench.nozzle = _target(bench, beat)
    bench.tilt = 0
    if beat == "fit":
        bench.has_tip, bench.taken, bench.liquid = True, 1, None
        bench.nozzle = x, y - 50 * ramp(progress, 0.5, 1)
    elif beat == "force":
        bench.has_tip, bench.taken, bench.askew = True, 1, -30 * ramp(progress, 0, 0.5)
        bench.nozzle = x, y - 14 * abs(math.sin(progress * 3 * math.pi)) - 40 * ramp(progress, 0.6, 1)
    elif beat in _LIQUIDS:
        _draw_up(bench, _LIQUIDS[beat], progress)
    elif beat == "dispense":
        # A trace stays in the tip, which shows that it is used.
        bench.level = 0.8 - 0.5 * progress
        bench.sample = bench.liquid if bench.sample in (None, bench.liquid) else ware.PURPLE
        bench.sample_level = max(bench.sample_level, 12) + round(10 * progress)
    elif beat == "drag":
        bench.tilt, bench.nozzle = 20, (x + 56 * progress, y)
        half = 4 + round(28 * progress)
        bench.litter.append((ware.puddle(bench.liquid or ware.CLEAR, half), (x - 20 + half, _FRONT), 0))
    elif beat == "eject":
        bench.has_tip = False
        bench.litter.append((bench.tip(), (x, y + 42 * ramp(progress, 0, 0.6)), 0))
    elif beat == "drop":
        bench.has_tip, fall = False, ramp(progress, -0.2, 0.6)
        if fall == 1:
            bench.litter.append((ware.puddle(bench.liquid or ware.CLEAR, 16), (x + 30, _FRONT + 3), 0))
        bench.litter.append((bench.tip(), (x - 26 * fall, y + (_FRONT - 4 - y) * fall**2), -84 * fall))
    elif beat == "lift" and bench.askew:
        bench.askew = -30 + 6 * round(math.sin(progress * 2 * math.pi))
        if bench.liquid:
            bench.level = 0.8 - 0.5 * progress
            bench.litter.append((ware.puddle(bench.liquid, 4), (x + 24, y + 50 + 80 * (2.4 * progress % 1)), 0))
            bench.litter.append((ware.puddle(bench.liquid, 5 + round(10 * progress)), (x + 24, _FRONT), 0))


def _draw_up(bench: _Bench, liquid: str, progress: float) -> None:
    x, y = bench.nozzle
    if bench.askew:
        bench.tilt = -bench.askew
    if bench.liquid not in (None, liquid):
        bench.litter.append((ware.puddle(bench.liquid or liquid, 9 + round(3 * progress), 10), (x, y + 41), 0))
        liquid = ware.PURPLE if progress > 0.6 else bench.liquid or liquid
    bench.liquid, bench.level = liquid, max(bench.level, 0.8 * progress)


def _draw(bench: _Bench, camera: Camera, glove: str) -> Image.Image:
    places, (x, y) = bench.places, bench.nozzle
    angle = math.radians(bench.tilt)
    grip_x, grip_y = x + 58 * math.sin(angle), y - 58 * math.cos(angle)
    camera.put(ware.SHADOW, (x - ware.TIP_LENGTH * math.sin(angle), _FRONT))
    for volume in ware.TIP_COLOURS:
        camera.put(ware.tip_box(volume, bench.taken * (volume == bench.tip_volume)), (places[str(volume)], _BASE))
    tubes = (("blue", ware.BLUE, 32, "A"), ("red", ware.RED, 32, "B"), ("sample", bench.sample, bench.sample_level, ""))
    for name, liquid, level, text in tubes:
        camera.put(ware.tube(liquid, level), (places[name], _BASE))
        camera.put(ware.rack(text), (places[name], _BASE + 3))
    camera.put(ware.BIN, (places["bin"], _BASE))
    for drawing, at, turn in bench.litter:
        camera.put(drawing, at, turn)
    camera.put(ware.BIN_FRONT, (places["bin"], _BASE))
    camera.sleeve((grip_x + 40, grip_y + 4), (grip_x + 260, -50))
    camera.put(ware.pipette(bench.volume), bench.nozzle, bench.tilt)
    if bench.has_tip:
        camera.put(bench.tip(), bench.nozzle, bench.tilt + bench.askew)
    for volume in ware.TIP_COLOURS:
        camera.put(ware.tip_box_front(volume), (places[str(volume)], _BASE))
    camera.put(ware.hand(glove), (grip_x, grip_y))
    return camera.image
