"""Made-up LSV tables, in the dataset's columns."""

import csv
import json

from benchside.benchmarks.lsv import BENCHMARK

STEP, NEXT, PMD = BENCHMARK.suites
MISTAKES = ("reuse_tip", "surface_contamination", "early_release", "wrong_tip_for_pipette", "reuse_same_tip")


def load(suite, data, prompts=None, **options):
    return suite.with_options(options).load(data, prompts=prompts)


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        import pandas

        pandas.DataFrame(rows).to_parquet(path)
    elif path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, list(dict.fromkeys(name for row in rows for name in row)))
            writer.writeheader()
            writer.writerows(rows)
    else:
        path.write_text(json.dumps(rows), encoding="utf-8")
    return path


def pmd_rows():
    """As lopsided as the real table: first 15 correct clips from 5 recordings, then 231 incorrect ones."""
    rows = []
    for n in range(246):
        label, kind = ("correct", "none") if n < 15 else ("incorrect", MISTAKES[n % 5])
        id = f"pmd_correct_{n:02}" if n < 15 else f"pmd_incorrect_{kind}_{n}"
        rows.append(
            {
                **{"video_id": id, "label": label, "mistake_type": kind, "video_path": f"pmd/{label}/{id}.mp4"},
                **{"source_video_id": f"good_{n // 3}" if n < 15 else f"bad_{n // 8}", "start_s": 18.8, "end_s": 31.5},
                **{"duration_s": 12.7, "size_bytes": 6_000_000 + n, "needs_review": n == 20},
            }
        )
    return rows


def clip_row(id, times, duration=None, **cells):
    """`times` has a step's start and end, or `None` for one that was skipped, in the protocol's order."""
    steps = [
        {"step_id": str(n), "order": n, "text": f"Do thing {n}.", "demonstrated": span is not None}
        | dict(zip(("t_start", "t_end"), span or (None, None), strict=True))
        for n, span in enumerate(times, 1)
    ]
    return {
        **{"clip_id": id, "subset": "DJI", "view_role": "tpv", "video_path": f"videos/{id}.mp4"},
        "duration_s": duration or max(step["t_end"] or 0 for step in steps),
        "protocol_json": json.dumps({"steps": steps}),
        **cells,
    }


def manifest_row(id="example-0001", on="2", target="3", **cells):
    protocol = [{"desc": f"Do thing {n}.", "order": n, "step": str(n)} for n in (1, 2, 3)]
    prompt = f"Watch.\n\nSTATE:\n{json.dumps({'history': [], 'on': on, 'protocol': protocol})}\n\nWhich step?"
    row = {"eval_id": id, "video_path": "videos640/A_1.mp4", "start": 30, "end": 60, "prompt": prompt}
    return {name: cell for name, cell in (row | {"target_step_id": target} | cells).items() if cell is not None}
