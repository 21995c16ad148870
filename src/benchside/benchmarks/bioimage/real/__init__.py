"""The tasks on real, openly licensed images: their pinned originals, and how each is prepared."""
