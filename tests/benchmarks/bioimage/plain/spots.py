"""Light smoothing, Otsu's threshold, connected components and the obvious measurement."""

import numpy as np
import tifffile
from scipy import ndimage
from skimage.filters import threshold_otsu

from benchside.benchmarks.bioimage.simulated.microscope import save_table


def _centroids(smooth, threshold):
    labels, count = ndimage.label(smooth > threshold)
    return ndimage.center_of_mass(smooth - threshold, labels, range(1, count + 1))


def puncta_3d(data, out):
    found = {}
    for path in sorted(data.glob("*.tif")):
        smooth = ndimage.gaussian_filter(tifffile.imread(path).astype(float), 1)
        # The first threshold only finds the cell, so a second is taken inside it.
        cell = smooth[smooth > threshold_otsu(smooth.ravel())]
        found[path.stem] = _centroids(smooth, threshold_otsu(cell))
    rows = [(name, x, y, z) for name, centres in found.items() for z, y, x in centres]
    save_table(out / "puncta.csv", ("image", "x", "y", "z"), rows)
    save_table(out / "counts.csv", ("image", "count"), [(name, len(centres)) for name, centres in found.items()])


def smlm(data, out):
    movie = ndimage.gaussian_filter(tifffile.imread(data / "movie.tif").astype(float), (0, 1, 1))
    rows = [
        (frame, 100 * x, 100 * y)
        for frame, image in enumerate(movie)
        for y, x in _centroids(image, threshold_otsu(image))
    ]
    save_table(out / "localisations.csv", ("frame", "x", "y"), rows)


def _rim_shares(dna, protein):
    smooth = ndimage.gaussian_filter(dna, (0.5, 1, 1))
    labels, _ = ndimage.label(smooth > threshold_otsu(smooth.ravel()))
    nuclei = [labels == label + 1 for label in np.argsort(np.bincount(labels.ravel())[1:])[-2:]]
    nuclei.sort(key=lambda nucleus: np.nonzero(nucleus)[2].mean())
    rims = [ndimage.binary_dilation(nucleus) & ~ndimage.binary_erosion(nucleus) for nucleus in nuclei]
    signal = protein - np.median(protein[0])
    # Dividing by the whole stack's signal is the usual correction for bleaching.
    return [signal[rim].sum() / signal.sum() for rim in rims]


def assembly_kinetics(data, out):
    half_times, rows = [], []
    for path in sorted(data.glob("*.tif")):
        shares = np.array([_rim_shares(stack[:, 0], stack[:, 1]) for stack in tifffile.imread(path).astype(float)])
        for side, curve in zip(("left", "right"), ((shares - shares[0]) / (shares[-1] - shares[0])).T, strict=True):
            after = int(np.argmax(curve >= 0.5))
            half_times.append((path.stem, side, 3 * np.interp(0.5, curve[after - 1 : after + 1], (after - 1, after))))
            rows += [(path.stem, side, frame, value) for frame, value in enumerate(curve)]
    save_table(out / "half_times.csv", ("movie", "nucleus", "half_time_min"), half_times)
    save_table(out / "curves.csv", ("movie", "nucleus", "frame", "assembled"), rows)


ATTEMPTS = {"puncta-3d": puncta_3d, "smlm": smlm, "assembly-kinetics": assembly_kinetics}
