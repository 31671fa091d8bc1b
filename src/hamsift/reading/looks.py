# cython: language_level=3, boundscheck=False, wraparound=False
"""Whether text can be seen, given the styles of the elements around it."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.libc.math import sqrt

from hamsift.reading import colours, css
from hamsift.reading.formulas import Formulas

# How much of an element is on the screen. Each level includes those before it.
GONE, SPACE, LEGIBLE = 0, 1, 2

_SMALLEST = cython.declare(cython.double, 4)  # pixels; smaller letters are specks
_FAINTEST = cython.declare(cython.double, 20)  # distance between colours, from 0 to 255
_CURRENT = cython.declare(object, colours.CURRENT)
_FORMULA = cython.declare(object, css.Formula)


@cython.final
@cython.no_gc
@cython.freelist(32)
@cython.cclass
class Look:
    """What text inherits from the elements around it."""

    text = cython.declare(cython.int, visibility="readonly")  # GONE, SPACE or LEGIBLE
    shows_pictures = cython.declare(cython.bint, visibility="readonly")
    rtl = cython.declare(cython.bint, visibility="readonly")  # the direction of writing
    variables = cython.declare(tuple, visibility="readonly")  # an element's, and then its parent's
    gone: cython.bint  # no descendant can undo this
    visible: cython.bint
    size: cython.double
    opacity: cython.double
    contrast: cython.double
    colour: tuple[float, ...]
    background: tuple[float, ...]

    def under(self, properties: dict[str, Any], formulas: Formulas) -> Look:
        """The look inside an element with these properties, whose formulas it works out."""
        look: Look = Look.__new__(Look)
        look.rtl, look.variables = self.rtl, self.variables
        name: str
        for name, value in properties.items():
            if type(value) is _FORMULA or name[0] == "-":
                look.variables = formulas.work_out(properties, self.variables, self.size)
                break
        look.gone, look.visible, look.opacity = self.gone, self.visible, self.opacity
        look.size, look.colour, look.background = self.size, self.colour, self.background
        ground = picture = None
        for name, value in properties.items():
            if name == "colour":
                look.colour = self.colour if value is _CURRENT else value
            elif name == "size":
                pixels: cython.double = value[0]
                factor: cython.double = value[1]
                look.size = pixels + factor * self.size
            elif name == "background":
                ground = value
            elif name == "picture":
                picture = value
            elif name == "visible":
                look.visible = value
            elif name == "opacity":
                look.opacity *= min(value, 1)
            elif name == "display":
                look.gone |= value == "none"
            elif name == "rtl":
                look.rtl = value
            elif value is True:
                look.gone |= _removes(name, properties)
        look.gone |= look.opacity < 0.08
        if ground is None or ground is colours.TRANSPARENT:
            ground = picture
        if ground is not None:
            look.background = _over(look.colour if ground is _CURRENT else ground, self.background)
        unchanged: cython.bint = look.colour is self.colour and look.background is self.background
        look.contrast = self.contrast if unchanged else _distance(look.colour, look.background)
        look.shows_pictures = look.visible and not look.gone
        legible: cython.bint = (
            look.shows_pictures
            and look.size >= _SMALLEST
            and look.contrast * look.opacity >= _FAINTEST
        )
        look.text = LEGIBLE if legible else GONE if look.gone or look.size <= 0 else SPACE
        return look


@cython.cfunc
def _removes(name: str, properties: css.Properties) -> cython.bint:
    """Whether this property, being true, takes the element off the screen."""
    if name.startswith("flat"):
        return properties.get("cropped") is True
    if name.startswith("far"):
        return properties.get("positioned") is True
    return name.startswith("away")


@cython.cfunc
def _over(top: tuple[float, ...], ground: tuple[float, ...]) -> tuple[float, ...]:
    share: cython.double = top[3]
    if share >= 1 or share <= 0:
        return top if share >= 1 else ground
    rest: cython.double = 1 - share
    return (
        share * top[0] + rest * ground[0],
        share * top[1] + rest * ground[1],
        share * top[2] + rest * ground[2],
        1,
    )


@cython.cfunc
def _distance(ink: tuple[float, ...], ground: tuple[float, ...]) -> cython.double:
    """How far text stands out from its ground, with each channel weighted as the eye does."""
    red: cython.double = float(ink[0]) - float(ground[0])
    green: cython.double = float(ink[1]) - float(ground[1])
    blue: cython.double = float(ink[2]) - float(ground[2])
    share: cython.double = ink[3]
    apart: cython.double = sqrt(0.3 * red * red + 0.59 * green * green + 0.11 * blue * blue)
    return share * apart


def paper(background: colours.Colour = (255.0, 255.0, 255.0, 1.0)) -> Look:
    """Black letters of the usual size."""
    look: Look = Look()
    look.visible, look.size, look.opacity = True, 16, 1
    look.background, look.variables = background, ()
    return look.under({"colour": (0.0, 0.0, 0.0, 1.0)}, Formulas())
