"""Has a project's own Python lead its editable installs into a checkout of ours. nexus-tui never imports this.

Putting the checkout first on the path is not enough: a module that a task has deleted would still be found in the
user's checkout. Python runs this file at its start, once the editable installs have been loaded.
"""

import os
import sys
from importlib.machinery import PathFinder


def _counterpart(path: str, folder: str) -> str:
    """`path` stays unless the checkout has `folder` too. Without it, this is an ignored clone or an environment."""
    top, checkout = os.environ["NEXUS_TUI_EDITABLE_FROM"] + "/", os.environ["NEXUS_TUI_EDITABLE_TO"] + "/"
    real, folder = os.path.realpath(path) + "/", os.path.realpath(folder) + "/"
    stays = (checkout, *(os.path.realpath(each) + "/" for each in (sys.prefix, sys.base_prefix)))
    if not (os.path.isabs(path) and real.startswith(top)) or "-packages/" in real:
        return path
    if any(real.startswith(each) and each.startswith(top) and each != top for each in stays):
        return path
    is_there = not folder.startswith(top) or os.path.isdir(checkout + folder[len(top) :])
    return os.path.normpath(checkout + real[len(top) :]) if is_there else path


def _redirect() -> None:
    sys.path[:] = [_counterpart(each, each) for each in sys.path]
    for name, module in list(sys.modules.items()):
        # Setuptools names each package's folder there.
        mapping = getattr(module, "MAPPING", {}) if name.startswith("__editable__") else {}
        for package, path in mapping.items():
            mapping[package] = _counterpart(path, os.path.dirname(path))


def _run_the_one_that_this_hides() -> None:
    sys.path[:] = [each for each in sys.path if each != os.path.dirname(__file__)]
    found = PathFinder.find_spec("sitecustomize")
    if found and found.loader:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module = module_from_spec(found)
        found.loader.exec_module(module)


if __name__ == "sitecustomize":
    if "NEXUS_TUI_EDITABLE_FROM" in os.environ:
        _redirect()
    _run_the_one_that_this_hides()
