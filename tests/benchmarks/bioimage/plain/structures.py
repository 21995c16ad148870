"""Light smoothing, one Otsu threshold and the obvious measurement, for the tasks on sheets, filaments and vessels."""

import numpy as np
import tifffile
from scipy import ndimage
from skimage import filters, morphology

from benchside.benchmarks.bioimage.simulated.microscope import save_image, save_table


def _bright(image, sigma):
    smooth = ndimage.gaussian_filter(image.astype(float), sigma)
    return smooth > filters.threshold_otsu(smooth)


def _largest(mask):
    labels, _ = ndimage.label(mask)
    return ndimage.binary_fill_holes(labels == 1 + np.bincount(labels.ravel())[1:].argmax())


def wound_healing(data, out):
    speeds, areas = [], []
    for path in sorted(data.glob("*.tif")):
        movie = tifffile.imread(path)
        area = [4.0 * _largest(_bright(frame, 1)).sum() for frame in movie]
        speeds.append((path.stem, -np.polyfit(0.5 * np.arange(len(area)), area, 1)[0] / (4 * movie.shape[1])))
        areas += [(path.stem, frame, value) for frame, value in enumerate(area)]
    save_table(out / "speeds.csv", ("movie", "speed_um_per_h"), speeds)
    save_table(out / "open_area.csv", ("movie", "frame", "area_um2"), areas)


def filaments(data, out):
    rows = []
    for path in sorted(data.glob("*.tif")):
        skeleton = morphology.skeletonize(_bright(tifffile.imread(path), 1))
        save_image(out / "masks" / path.name, morphology.dilation(skeleton.astype(np.uint8), morphology.disk(2)), "YX")
        rows.append((path.stem, 0.1 * skeleton.sum()))
    save_table(out / "lengths.csv", ("image", "length_um"), rows)


def vessels(data, out):
    rows = []
    for path in sorted(data.glob("*.tif")):
        mask = _bright(tifffile.imread(path), (0.5, 1, 1))
        save_image(out / "masks" / path.name, mask.astype(np.uint8), "ZYX")
        rows.append((path.stem, 100 * mask.mean()))
    save_table(out / "volume_fraction.csv", ("stack", "vessel_percent"), rows)


ATTEMPTS = {"wound-healing": wound_healing, "filaments": filaments, "vessels-3d": vessels}
