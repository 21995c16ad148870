"""LabOS LSV's inference command, as a front for `benchside run`."""

from lsvbench.commands import inference

if __name__ == "__main__":
    inference()
