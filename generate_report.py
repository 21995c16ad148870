"""LabOS LSV's report command, as a front for `benchside report`."""

from lsvbench.commands import generate_report

if __name__ == "__main__":
    generate_report()
