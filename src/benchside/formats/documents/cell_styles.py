"""The number formats and colours of cells. People flag rows by colour, so it can carry meaning."""

import colorsys
import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from openpyxl.styles.colors import COLOR_INDEX
from openpyxl.styles.numbers import BUILTIN_FORMATS

from benchside.formats.documents.package import Package, attribute, is_on
from benchside.formats.documents.spans import is_white

# Formats 14 and 22 follow the reader's locale, and the East Asian ones are not in openpyxl's table.
_LOCAL_DATES = dict.fromkeys((14, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd") | {22: "yyyy-mm-dd hh:mm"}
# openpyxl's entries for these two have lost their punctuation.
_CORRECTED = {44: '"$"#,##0.00;"$"(#,##0.00);"$"-', 47: "mm:ss.0"}
_THEME = ("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")
_HUES = ((15, "red"), (42, "orange"), (70, "yellow"), (170, "green"), (255, "blue"), (320, "purple"), (361, "red"))


@dataclass(frozen=True)
class CellStyle:
    number_format: str = "General"
    colours: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def is_struck(font: Element | None) -> bool:
    strike = None if font is None else font.find("strike")
    return strike is not None and is_on(strike.get("val", "1"))


class CellStyles:
    def __init__(self, package: Package) -> None:
        styles = package.first(package.main, "styles")
        scheme = package.first(package.main, "theme").find(".//clrScheme")
        self._theme = [attribute(scheme, f"{n}/srgbClr") or attribute(scheme, f"{n}/*", "lastClr") for n in _THEME]
        self._palette = [entry.get("rgb", "") for entry in styles.iterfind("colors/indexedColors/*")] or COLOR_INDEX
        formats = {**BUILTIN_FORMATS, **_LOCAL_DATES, **_CORRECTED}
        formats |= {int(f.get("numFmtId", 0)): f.get("formatCode", "") for f in styles.iterfind("numFmts/numFmt")}
        fonts = dict(enumerate((self._rgb(f.find("color")), is_struck(f)) for f in styles.iterfind("fonts/font")))
        fills = dict(enumerate(map(self._fill, styles.iterfind("fills/fill"))))
        self._styles = {
            str(index): _style(
                formats.get(int(entry.get("numFmtId", 0)), "General"),
                fills.get(int(entry.get("fillId", 0)), ""),
                *fonts.get(int(entry.get("fontId", 0)), ("", False)),
            )
            for index, entry in enumerate(styles.iterfind("cellXfs/xf"))
        }
        self.conditional = {
            str(index): _style(
                "",
                self._rgb(entry.find("fill/patternFill/bgColor")),
                self._rgb(entry.find("font/color")),
                is_struck(entry.find("font")),
            )
            for index, entry in enumerate(styles.iterfind("dxfs/dxf"))
        }

    def of(self, element: Element) -> CellStyle:
        return self._styles.get(element.get("s", "0")) or CellStyle()

    def _fill(self, fill: Element) -> str:
        if attribute(fill, "patternFill", "patternType") in ("", "none"):
            return self._rgb(fill.find("gradientFill/stop/color"))
        return self._rgb(fill.find("patternFill/fgColor"))

    def _rgb(self, colour: Element | None) -> str:
        if colour is None:
            return ""
        rgb = colour.get("rgb", "")
        for name, table in (("theme", self._theme), ("indexed", self._palette)):
            if not rgb and 0 <= (index := int(colour.get(name, -1))) < min(len(table), 64):
                rgb = table[index]
        if not re.fullmatch("[0-9A-F]{6}", rgb := rgb[-6:].upper()):
            return ""
        if tint := float(colour.get("tint", 0)):
            hue, light, saturation = _hls(rgb)
            light = light * (1 + tint) if tint < 0 else light + (1 - light) * tint
            return "".join(f"{round(part * 255):02X}" for part in colorsys.hls_to_rgb(hue, light, saturation))
        return rgb


def _hls(rgb: str) -> tuple[float, float, float]:
    red, green, blue = (part / 255 for part in bytes.fromhex(rgb))
    return colorsys.rgb_to_hls(red, green, blue)


def _name(rgb: str) -> str:
    hue, light, saturation = _hls(rgb)
    return "grey" if saturation < 0.15 or light < 0.08 else next(name for end, name in _HUES if hue * 360 < end)


def _style(number_format: str, fill: str, ink: str, struck: bool) -> CellStyle:
    filled = fill not in ("", "FFFFFF")
    colours = [f"{_name(fill)} fill {fill}"] if filled else []
    if ink and _name(ink) != "grey":
        colours.append(f"{_name(ink)} text")
    warnings = ["struck through"] * struck + ["white text"] * (is_white(ink) and not filled)
    return CellStyle(number_format, tuple(colours), tuple(warnings))
