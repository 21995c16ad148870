"""A small task folder, as a biologist would write it, and a scripted analyst and judge for it."""

import json

import numpy as np
import tifffile

from tests.support.servers import Call

SPEC = """\
name: squares
title: Two squares
modality: fluorescence
dimensionality: 2D
temporal: static
subtasks: [segmentation, counting]
organism: human
source: {accession: unpublished, licence: private}
outputs:
  - path: masks
    description: One mask for each image, under its name.
    metric: dice
    weight: 3
  - path: count.csv
    description: One row, with the column count.
    metric: relative_error
    value: count
"""
# It finds the brighter of the two equal squares: Dice 2/3, and half the count.
HALF = """\
import os, tifffile
image = tifffile.imread("data/a.tif")
print("shape", image.shape)
os.makedirs("masks")
tifffile.imwrite("masks/a.tif", (image > 150).astype("uint8"))
tifffile.imwrite("ratio.tif", (image[None] / [[[1.0]], [[2.0]], [[3.0]], [[4.0]], [[5.0]]]).astype("float32"))
open("count.csv", "w").write("count\\n1\\n")
"""
HALF_SCORE = (3 * 2 / 3 + 0.5) / 4


def write_task(folder, spec=SPEC):
    for part in ("input", "truth/masks"):
        (folder / part).mkdir(parents=True)
    image = np.zeros((40, 48), np.uint8)
    image[4:14, 4:14], image[20:30, 20:30] = 200, 100
    tifffile.imwrite(folder / "input/a.tif", image)
    tifffile.imwrite(folder / "truth/masks/a.tif", (image > 0).astype(np.uint8))
    (folder / "truth/count.csv").write_text("count\n2\n")
    (folder / "task.yaml").write_text(spec)
    (folder / "brief.md").write_text("Outline and count the squares.")
    (folder / "protocol.md").write_text("1. Threshold at fifty.")
    return folder


def verdict(word, reasoning="scripted"):
    return json.dumps({"reasoning": reasoning, "verdict": word})


def analyst(request, report="I thresholded it."):
    if request.results:
        return Call("submit_answer", answer=report)
    return Call("bash", command=f"python3 - <<'END'\n{HALF}END")


def with_judge(judge, model=analyst):
    return lambda request: judge(request) if request.model == "judge" else model(request)


def question_of(request):
    return request.body["messages"][-1]["content"][-1]["text"]


def images_in(request):
    return [part["image_url"]["url"] for part in request.body["messages"][-1]["content"] if "image_url" in part]
