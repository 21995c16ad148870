"""Look for inputs on which one of our parsers crashes, or takes more than linear time.

    python scripts/fuzz.py crashes [--seconds 8] [TARGET...]    needs `pip install atheris`
    python scripts/fuzz.py growth [--seconds 8] [TARGET...]

The targets are in tests/faults/targets.py. Each find is printed and saved under --out, and makes the exit status 1.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
import traceback
import warnings
from contextlib import nullcontext, suppress
from itertools import product
from pathlib import Path

SMALL, FACTOR = 4_000, 4  # characters
# Four times the input may take nine times as long. Shorter times than the floor are mostly noise.
WORST_RATIO, FLOOR_SECONDS, LONGEST_SECONDS = 9, 0.01, 3


class TooSlow(BaseException):
    pass


def report(out: Path, name: str, what: str, data: bytes) -> None:
    path = out / f"find-{name}-{len(list(out.glob(f'find-{name}-*')))}"
    path.write_bytes(data)
    print(f"{name}: {what}; {data[:100]!r} in {path}", flush=True)


def crashes(name, target, seconds: int, work: Path, out: Path) -> None:
    import atheris

    seen = set()

    def feed(data: bytes) -> None:
        try:
            target.feed(data, work)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := f"{type(error).__name__} at {frame.filename}:{frame.lineno}") not in seen:
                seen.add(place)
                report(out, name, place, data)

    (corpus := work / "corpus").mkdir()
    for number, seed in enumerate(target.seeds):
        (corpus / str(number)).write_bytes(seed.encode())
    escaped = ("".join(f"\\x{byte:02x}" for byte in piece.encode()) for piece in target.pieces)
    (work / "words").write_text("".join(f'"{word}"\n' for word in escaped))
    os.dup2(os.open(out / f"{name}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    flags = [f"-max_total_time={seconds}", f"-dict={work / 'words'}", f"-artifact_prefix={out}/find-{name}-"]
    atheris.Setup([name, str(corpus), *flags, "-seed=1", "-timeout=20"], feed)
    atheris.Fuzz()


def growth(name, target, seconds: int, work: Path, out: Path) -> None:
    """Repeat one piece, or a pair, inside a sound input. Times are CPU times, so a busy machine does not matter."""

    def stop(*_: object) -> None:
        raise TooSlow

    def cost(data: bytes) -> float:
        started = time.thread_time()
        signal.setitimer(signal.ITIMER_PROF, LONGEST_SECONDS)
        with suppress(TooSlow):
            try:
                target.feed(data, work)
            except Exception as error:
                if type(error) not in seen:
                    seen.add(type(error))
                    report(out, name, repr(error)[:100], data)
        signal.setitimer(signal.ITIMER_PROF, 0)
        return time.thread_time() - started

    signal.signal(signal.SIGPROF, stop)
    chance, seen, deadline = random.Random(1), set(), time.thread_time() + seconds
    pairs = ["".join(pair) for pair in product(target.pieces, repeat=2)]
    while time.thread_time() < deadline:
        unit, seed = chance.choice(chance.choice([target.pieces, pairs])), chance.choice(target.seeds)
        start = chance.choice([0, len(seed), *chance.choices(range(len(seed)), k=3)])
        if chance.random() < 0.1:
            unit = seed[start:][: chance.randint(1, 30)] or seed
        head, tail = seed[:start] + chance.choice(["", *target.words]), chance.choice(["", seed[start:], seed[start:]])
        small, large = ((head + unit * (size // len(unit)) + tail).encode() for size in (SMALL, SMALL * FACTOR))
        if unit not in seen and cost(large) > FLOOR_SECONDS:
            short, long = cost(small), cost(large)
            if long > 0.9 * LONGEST_SECONDS or (long > WORST_RATIO * short and cost(large) > WORST_RATIO * cost(small)):
                seen.add(unit)
                report(out, name, f"{unit!r} repeated after {head[-30:]!r}: {short:.3f} s, then {long:.3f} s", large)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("search", choices=["crashes", "growth"])
    parser.add_argument("targets", nargs="*", help="default: all")
    parser.add_argument("--seconds", type=int, default=8, help="for each target")
    parser.add_argument("--out", type=Path, help="default: a new temporary folder")
    options = parser.parse_intermixed_args()
    out = options.out or Path(tempfile.mkdtemp(prefix="fuzz-"))
    out.mkdir(parents=True, exist_ok=True)
    sys.path.insert(0, str(Path(__file__).parents[1]))
    warnings.simplefilter("ignore")
    watching = nullcontext()
    if options.search == "crashes":
        import atheris

        watching = atheris.instrument_imports(include=["benchside"])
    with watching, tempfile.TemporaryDirectory() as work:
        from tests.faults.targets import TARGETS

        if unknown := set(options.targets) - set(TARGETS):
            parser.error(f"no target {', '.join(unknown)}; choose from {', '.join(TARGETS)}")
        chosen = {name: TARGETS[name] for name in options.targets or TARGETS}
        for target in chosen.values():  # loads what each imports late, and shows that the seeds are sound
            for seed in target.seeds:
                target.read(seed.encode(), Path(work))
    for name, target in chosen.items():
        with tempfile.TemporaryDirectory() as work:
            if os.fork() == 0:  # libFuzzer ends the process that it runs in
                (crashes if options.search == "crashes" else growth)(name, target, options.seconds, Path(work), out)
                os._exit(0)
            if os.wait()[1]:
                report(out, name, "the search itself failed", b"")
    sys.exit(any(out.glob("find-*")))


if __name__ == "__main__":
    main()
