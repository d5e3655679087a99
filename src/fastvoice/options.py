"""Show a function's `**options` by name, in `help()` and `inspect.signature`, and check them."""

import inspect
import re
from collections.abc import Callable, Collection, Iterable
from functools import wraps
from textwrap import indent
from typing import ParamSpec, TypeVar

from fastvoice.errors import unknown_name

P = ParamSpec("P")
R = TypeVar("R")

_PARAMETERS = re.compile(r"^Parameters\n-+\n(.*?)(?:\n\n|\Z)", re.M | re.S)
_PLACEHOLDER = re.compile(r"^( *)\*\*options$", re.M)


def takes_options(
    *sources: type, without: Collection[str] = ()
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Give a function the parameters of the dataclasses `sources` in place of its `**options`.

    Their descriptions replace the line `**options` of its docstring. Type checkers and editors
    read the same names from the `TypedDict` that `**options` unpacks.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)
        parameters = {n: p for n, p in signature.parameters.items() if p.kind != p.VAR_KEYWORD}
        for source in sources:
            for name, parameter in inspect.signature(source).parameters.items():
                if name not in without:
                    parameters.setdefault(name, parameter.replace(kind=parameter.KEYWORD_ONLY))
        names = [name for name in parameters if name != "self"]
        known = frozenset(names)

        @wraps(function)
        def checked(*arguments: P.args, **keywords: P.kwargs) -> R:
            if not known.issuperset(keywords):
                raise unknown_name("option", min(keywords.keys() - known), names)
            return function(*arguments, **keywords)

        checked.__signature__ = signature.replace(parameters=list(parameters.values()))  # type: ignore[attr-defined]
        checked.__doc__ = with_descriptions(function.__doc__, sources, without)
        return checked

    return decorate


def with_descriptions(
    docstring: str | None, sources: Iterable[type], without: Collection[str] = ()
) -> str | None:
    """Replace the line `**options` with the numpydoc parameters of `sources`."""
    entries: dict[str, str] = {}
    for source in sources:
        for section in _PARAMETERS.findall(inspect.getdoc(source) or ""):
            for entry in re.split(r"\n(?=\S)", section):
                entries.setdefault(entry.partition(" ")[0], entry)
    text = "\n".join(entry for name, entry in entries.items() if name not in without)
    return docstring and _PLACEHOLDER.sub(lambda line: indent(text, line[1]), docstring)
