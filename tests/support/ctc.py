"""Writing Cell Tracking Challenge folders."""

import numpy as np
import tifffile


def write_frames(folder, prefix, frames):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames):
        image = np.atleast_2d(np.array(frame, np.uint16))
        tifffile.imwrite(folder / f"{prefix}{number:03}.tif", image, photometric="minisblack")


def write_result(folder, frames, tracks):
    write_frames(folder, "mask", frames)
    (folder / "res_track.txt").write_text(tracks)
    return folder


def write_truth(folder, frames, tracks):
    write_frames(folder / "SEG", "man_seg", frames)
    write_frames(folder / "TRA", "man_track", frames)
    (folder / "TRA" / "man_track.txt").write_text(tracks)
    return folder


# Cell 1 divides into 2 and 3.
FRAMES = [[1, 1, 1, 1, 0], [1, 1, 1, 1, 0], [2, 2, 0, 3, 3]]
TRACKS = "1 0 1 0\n2 2 2 1\n3 2 2 1\n"
