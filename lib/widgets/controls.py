"""The controls that panels share. A slider reports when it is released, unless its panel follows a drag."""

from collections.abc import Sequence
from typing import Any

import ipywidgets as widgets

from lib.reservoirs.topologies import TOPOLOGIES
from lib.support.checks import check_choice, spelled

_STYLE = {"description_width": "110px"}
_RADII = (0.0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 1.0, 1.1, 1.25, 1.5, 2.0, 3.0, 5.0)
_SCALINGS = (0.01, 0.03, 0.1, 0.3, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 30.0)
_LEAKS = ("spread", 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0)


def slider(name: str, options: Sequence[Any], value: Any) -> widgets.SelectionSlider:
    labelled = [(as_text(option), option) for option in options]
    return widgets.SelectionSlider(
        description=name,
        options=labelled,
        value=value,
        continuous_update=False,
        style=_STYLE,
        layout={"width": "400px"},
    )


def menu(name: str, options: Sequence[Any], width: str = "400px") -> widgets.Dropdown:
    return widgets.Dropdown(description=name, options=list(options), style=_STYLE, layout={"width": width})


def switch(name: str, value: bool = False) -> widgets.Checkbox:
    return widgets.Checkbox(value, description=name, indent=False, layout={"width": "auto", "margin": "2px 12px"})


def text_box(name: str, value: str, hint: str = "") -> widgets.Text:
    return widgets.Text(value, description=name, placeholder=hint, style=_STYLE, layout={"width": "98%"})


def entry(name: str, hint: str = "", width: str = "400px") -> widgets.Text:
    """A short box that reports on Enter, or when it is left."""
    return widgets.Text(
        description=name, placeholder=hint, continuous_update=False, style=_STYLE, layout={"width": width}
    )


def wrapped(*parts: Any) -> widgets.Box:
    return widgets.Box(parts, layout={"flex_flow": "row wrap"})


def column(*parts: Any) -> widgets.Box:
    return widgets.Box(parts, layout={"flex_flow": "column"})


def reservoir(sizes: Sequence[int], size: int, scaling: float, leak: float | str) -> dict[str, Any]:
    """Keyed by the names of the classifiers' parameters."""
    return {
        "spectral_radius": slider("Spectral radius", _RADII, 0.9),
        "input_scaling": slider("Input scaling", _SCALINGS, scaling),
        "leak_rate": slider("Leak rate", _LEAKS, leak),
        "hidden_size": slider("Hidden size", sizes, size),
        "topology": menu("Topology", list(TOPOLOGIES)),
    }


def set_values(controls: dict[str, Any], values: dict[str, Any]) -> None:
    """Move some sliders and menus, by name."""
    for name, value in values.items():
        check_choice("The control", name, controls)
        offered = [option[1] if isinstance(option, tuple) else option for option in controls[name].options]
        if value not in offered:
            raise ValueError(f"{name} must be one of {', '.join(map(repr, offered))}; got {value!r}.")
        controls[name].index = offered.index(value)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.1f} hours"


def describe(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {as_text(value)}" for name, value in settings.items())


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int | float):
        return spelled(value)
    return text if len(text := str(value)) < 80 else f"{text[:79]}…"
