"""Building HTML so that text is escaped unless this module made it."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape


class Markup(str):
    """Text that is HTML already."""


Content = str | int | Iterable["Content"] | None


def tag(name: str, /, *content: Content, **attributes: str | int | bool) -> Markup:
    """A trailing underscore is dropped from an attribute's name, for `class_`."""
    written = "".join(
        f" {key.rstrip('_').replace('_', '-')}" + ("" if value is True else f'="{escape(str(value))}"')
        for key, value in attributes.items()
        if value is not False
    )
    return Markup(f"<{name}{written}>{joined(content)}</{name}>")


def joined(content: Content) -> Markup:
    if isinstance(content, Markup):
        return content
    if isinstance(content, (str, int)):
        return Markup(escape(str(content)))
    return Markup("".join(joined(part) for part in content or ()))
