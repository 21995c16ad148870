"""Otsu's threshold after light smoothing, connected components and the obvious measurement."""

import numpy as np
import tifffile
from scipy import ndimage
from skimage import filters, segmentation

from benchside.benchmarks.bioimage.simulated.microscope import save_image, save_table


def components(image, smallest=30):
    smooth = ndimage.gaussian_filter(image.astype(float), 1)
    labels, _ = ndimage.label(smooth > filters.threshold_otsu(smooth))
    return segmentation.relabel_sequential(labels * (np.bincount(labels.ravel()) >= smallest)[labels])[0]


def nucleus_cytoplasm(data, out):
    for path in data.glob("*.tif"):
        nuclei, cells = (components(channel).astype(np.uint16) for channel in tifffile.imread(path))
        save_image(out / "nuclei" / path.name, nuclei, "YX")
        save_image(out / "cytoplasm" / path.name, cells * (nuclei == 0), "YX")


def nfkb_translocation(data, out):
    """A ring of 4 µm, and one background level a frame: the median of the pixels outside the thresholded cells."""
    course, peaks = [], []
    for path in data.glob("*.tif"):
        film = tifffile.imread(path)
        first, highest = components(film[0, 0]), {}
        for frame, (marker, reporter) in enumerate(film):
            nuclei = components(marker)
            labels = np.arange(1, nuclei.max() + 1)
            rings = segmentation.expand_labels(nuclei, 6) * (nuclei == 0)
            p65 = reporter - np.median(reporter[components(reporter) == 0])
            ratios = ndimage.mean(p65, nuclei, labels) / ndimage.mean(p65, rings, labels)
            course.append((path.stem, 10 * frame, ratios.mean()))
            for cell, ratio in zip(ndimage.maximum(first, nuclei, labels), ratios, strict=True):
                highest[cell] = max(ratio, highest.get(cell, ratio))
        peaks += [(path.stem, cell, peak) for cell, peak in highest.items() if cell]
    save_table(out / "time_course.csv", ("condition", "time_min", "ratio"), course)
    save_table(out / "peaks.csv", ("condition", "cell", "peak_ratio"), peaks)


def cell_tracking(data, out):
    """Each object follows the one that it overlaps most. Objects that follow the same one are its daughters."""
    tracks, previous = {}, None
    for frame, path in enumerate(sorted(data.glob("*.tif"))):
        objects = components(tifffile.imread(path))
        previous = np.zeros_like(objects) if previous is None else previous
        sources = [
            np.bincount(previous[(objects == label) & (previous > 0)], minlength=1).argmax()
            for label in range(1, objects.max() + 1)
        ]
        labels = [0]
        for source in sources:
            labels.append(source if source and sources.count(source) == 1 else len(tracks) + 1)
            tracks.setdefault(labels[-1], [frame, frame, source])[1] = frame
        previous = np.array(labels, np.uint16)[objects]
        save_image(out / f"tracks/mask{frame:03}.tif", previous, "YX")
    lines = [f"{label} {first} {last} {parent}\n" for label, (first, last, parent) in tracks.items()]
    (out / "tracks/res_track.txt").write_text("".join(lines))


def colocalisation(data, out):
    """The share of cargo objects that are mostly inside the marker's mask."""
    rows = []
    for path in data.glob("*.tif"):
        cargo, marker = (components(channel, smallest=3) for channel in tifffile.imread(path))
        covered = ndimage.mean(marker > 0, cargo, np.arange(1, cargo.max() + 1))
        rows.append((path.name, path.stem.split("_")[0], np.mean(covered > 0.5)))
    save_table(out / "colocalisation.csv", ("image", "condition", "fraction"), rows)


ATTEMPTS = {
    "nucleus-cytoplasm": nucleus_cytoplasm,
    "nfkb-translocation": nfkb_translocation,
    "cell-tracking": cell_tracking,
    "colocalisation": colocalisation,
}
