"""Sets the frameworks' switches that have no environment variable, as each is imported.

`lineinfo-lint run --add-lineinfo` puts this folder first in PYTHONPATH. The file must work in every
Python 3 that a build can start, and then gives way to the `sitecustomize` that it hides.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# lineinfo-lint fills this in from its table of frameworks.
SWITCHES: "list[dict[str, str]]" = []  # SWITCHES


def turn_on(switch: "dict[str, str]", module: "Any") -> None:
    if "attribute" in switch:
        setattr(module, switch["attribute"], True)
        return
    import functools

    plain = getattr(module, switch["function"], None)
    if plain is None:
        return

    @functools.wraps(plain)
    def with_lines(*values: "Any", **keywords: "Any") -> "Any":
        # A further positional value could be the same parameter.
        if len(values) < 2 and not keywords.get(switch["unless"]):
            keywords[switch["keyword"]] = True
        return plain(*values, **keywords)

    setattr(module, switch["function"], with_lines)


class Finder:
    """Lets the other finders find a framework's module, and sets its switch once it has run."""

    def __init__(self) -> None:
        self.switches = {switch["module"]: switch for switch in SWITCHES}

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        switch = self.switches.pop(name, None)
        if switch is None:
            return None
        import importlib.machinery
        import importlib.util

        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.switches[name] = switch
        # Other loaders are shared between modules.
        if spec and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            loader: Any = spec.loader
            run = loader.exec_module

            def run_and_switch(module: "Any") -> None:
                run(module)
                turn_on(switch, module)

            loader.exec_module = run_and_switch
        return spec


def give_way() -> None:
    own_folder = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != own_folder]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


sys.meta_path.insert(0, Finder())
give_way()
