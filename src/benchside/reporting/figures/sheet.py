"""One figure, laid out in inches from its top left corner. Automatic layout would draw it twice more."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from benchside.reporting.figures.lettering import SIZE, fitted, width
from benchside.reporting.figures.looks import Shown, marks_line
from benchside.reporting.model import Board

WIDTH, MARGIN, LINE = 6.5, 0.1, 0.18
INK, FAINT = "#333333", "#DDDDDD"
STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "text.hinting": "no_hinting",
    "font.size": SIZE,
    "text.parse_math": False,
    # Many journals refuse the Type 3 fonts that are the default.
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": INK,
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
}


class Sheet:
    """It starts with the title and the marks of `systems`. `top` is where the free space begins."""

    def __init__(self, board: Board, systems: Sequence[Shown], title: str, caption: str, height: float) -> None:
        marks = marks_line(board, systems)
        self.caption = f"{board.name}: {caption}"
        self.top = MARGIN + 0.27 + LINE * bool(marks)
        self.height = self.top + height + MARGIN
        self.figure = Figure((WIDTH, self.height))
        self.inches = Affine2D().scale(1, -1).translate(0, self.height) + self.figure.dpi_scale_trans
        self.text(MARGIN, MARGIN + 0.08, fitted(f"{board.name}: {title}", WIDTH - 2 * MARGIN, 10), size=10)
        if marks:
            self.text(MARGIN, MARGIN + 0.27, marks, color="#A34700")

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self.figure.text(x, y, text, transform=self.inches, **{"va": "center_baseline", **style})

    def line(self, xs: Sequence[float], ys: Sequence[float], **style: Any) -> None:
        self.figure.add_artist(Line2D(xs, ys, transform=self.inches, **style))

    def axes(self, left: float, top: float, right: float, bottom: float) -> Axes:
        box = (left / WIDTH, 1 - bottom / self.height, (right - left) / WIDTH, (bottom - top) / self.height)
        axes = self.figure.add_axes(box, autoscale_on=False)
        # With a place given for the title, matplotlib does not measure every tick to find one.
        axes.set_title("", y=1)
        return axes

    def key(self, x: float, y: float, system: Shown) -> None:
        self.line([x + 0.05], [y], **system.look.style())
        self.text(x + 0.17, y, system.label)

    def texts(self) -> list[Text]:
        """Ticks that are made later take the font of the first."""
        axes = [axis for each in self.figure.axes for axis in (each.xaxis, each.yaxis) if axis.get_visible()]
        ticks = [tick.label1 for axis in axes for tick in axis.majorTicks]
        return [*self.figure.texts, *(axis.label for axis in axes), *ticks]

    def save(self, stem: Path, font: Path) -> None:
        for text in self.texts():
            text.get_fontproperties().set_file(font)
        self.figure.savefig(f"{stem}.png", dpi=200, metadata={"Software": None}, pil_kwargs={"compress_level": 3})
        self.figure.savefig(f"{stem}.pdf", metadata={"Creator": None, "Producer": None, "CreationDate": None})


def key_width(systems: Sequence[Shown]) -> float:
    return 0.17 + max(width(system.label) for system in systems)
