"""Holds the package to api/python.txt, which records what programs may rely on, one fact a line. `--update` adds the new facts.

It is a script of its own because it stands in for Ray, whose absence changes no signature.
"""

import ast
import importlib
import inspect
import pkgutil
import re
import sys
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]
PROTOCOLS = {f"__{name}__" for name in ("arrow_c_stream", "contains", "copy", "enter", "exit", "getitem", "getitems", "iter", "len")}
CONSTRUCTED = {"Tensor"}  # the objects of every other class come from a call
Parameter = inspect.Parameter


def module_facts(module):
    children = [child.name for child in pkgutil.iter_modules(module.__path__) if not child.name.startswith("_")]
    reachable = {name for name in vars(module) if not name.startswith("_")} - {*children}
    if strays := reachable - {*module.__all__}:
        sys.exit(f"{module.__name__} has names that are not in its __all__; make them private: {sorted(strays)}")
    yield f"{module.__name__}: module"
    for name in module.__all__:
        value, path = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.isclass(value):
            yield from class_facts(path, value)
        elif callable(value):
            yield from call_facts(path, "function", value)
        else:
            yield f"{path}: {type(value).__name__}"
    for child in children:
        yield from module_facts(importlib.import_module(f"{module.__name__}.{child}"))


def class_facts(path, cls):
    yield f"{path}: class"
    yield from (f"{path}: derives from {base.__name__}" for base in cls.__mro__[1:-1])
    if cls.__name__ in CONSTRUCTED:
        yield from call_facts(path, "constructor", cls.__init__, bound=True)
    annotations = inspect.get_annotations(cls)
    for name in {*vars(cls), *annotations}:
        member = vars(cls).get(name)
        if name in PROTOCOLS:
            yield f"{path}.{name}: method"
        elif name.startswith("_"):
            continue
        elif isinstance(member, classmethod):
            yield from call_facts(f"{path}.{name}", "class method", member.__func__, bound=True)
        elif inspect.isfunction(member):
            yield from call_facts(f"{path}.{name}", "method", member, bound=True)
        else:
            yield f"{path}.{name}: attribute"


def call_facts(path, kind, function, bound=False):
    parameters = list(inspect.signature(function).parameters.values())[bound:]
    named = [p for p in parameters if p.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)]
    # In one line, so that a new argument without a default is a change and not an addition.
    yield f"{path}: {kind} that needs ({', '.join(p.name for p in named if p.default is Parameter.empty)})"
    for place, p in enumerate(parameters):
        if p.kind is Parameter.VAR_POSITIONAL:
            yield f"{path}(*{p.name}): from position {place}"
        elif p.kind is Parameter.VAR_KEYWORD:
            options = function.__globals__[re.fullmatch(r"Unpack\[(\w+)\]", p.annotation)[1]]
            for name, annotation in options.__annotations__.items():
                yield f"{path}({name}): by keyword"
                yield from choices(f"{path}({name})", annotation.__forward_arg__)
        else:
            yield from argument_facts(f"{path}({p.name})", p, place)


def argument_facts(path, parameter, place):
    if parameter.kind is not Parameter.KEYWORD_ONLY:
        yield f"{path}: at position {place}"
    if parameter.kind is not Parameter.POSITIONAL_ONLY:
        yield f"{path}: by keyword"
    if parameter.default is not Parameter.empty:
        yield f"{path}: defaults to {parameter.default!r}"
    yield from choices(path, parameter.annotation)


def choices(path, annotation):
    return (f"{path}: may be {value!r}" for listed in re.findall(r"Literal(\[.*?\])", annotation) for value in ast.literal_eval(listed))


def check(path, facts, update):
    """Returns the complaints. It never takes a line out, so a fact that no longer holds is one either way."""
    listed = set() if update and not path.exists() else set(path.read_text().splitlines())
    complaints = []
    if gone := listed - facts:
        complaints += [f"these lines of {path} no longer hold, which breaks programs that rely on them; bring them back:", *sorted(gone)]
    if update:
        path.write_text("".join(f"{line}\n" for line in sorted(listed | facts)))
    elif added := facts - listed:
        complaints += [f"{path} lacks these; if they are to be kept for ever, run make generate:", *sorted(added)]
    return "\n".join(complaints)


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "python"))
    sys.modules.update({name: mock.MagicMock() for name in ("ray", "ray.data", "ray.data.block", "ray.data.extensions")})
    found = set(module_facts(importlib.import_module("tensorql")))
    sys.exit(check(ROOT / "api/python.txt", found, "--update" in sys.argv) or None)
