"""Imports point one way: among the files and folders of each folder of `src`, none leads back to itself.

Run it as a script to list the cycles.
"""

import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "src"
USE = re.compile(r"^\s*(pub(?:\([\w ]+\))? )?use ([^;]+);", re.MULTILINE)


def spell_out(tree, prefix=()):
    """`a::{b, c::d}` gives the paths `a::b` and `a::c::d`."""
    head, brace, rest = tree.strip().partition("{")
    path = prefix + tuple(part for part in head.split(" as ")[0].strip().split("::") if part)
    if not brace:
        return [path] if head else []
    parts, depth = [""], 0
    for letter in rest.rpartition("}")[0]:
        depth += (letter == "{") - (letter == "}")
        if letter == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [found for part in parts for found in spell_out(part, path)]


class Crate:
    """A module is the tuple of its names from the crate's root."""

    def __init__(self, source):
        self.imports, self.passed_on = {}, defaultdict(list)
        for file in source.rglob("*.rs"):
            parts = file.relative_to(source).with_suffix("").parts
            module = parts[:-1] if parts[-1] in ["mod", "lib"] else parts
            code = re.sub(r"//.*", "", file.read_text().partition("#[cfg(test)]")[0])
            self.imports[module] = [tuple(path.split("::")) for path in self.inline_paths(code)]
            for is_public, tree in USE.findall(code):
                (self.passed_on if is_public else self.imports)[module] += spell_out(tree)

    @staticmethod
    def inline_paths(code):
        return re.findall(r"(?<![\w:$])(?:crate|super)(?:::\w+)+", USE.sub("", code))

    def home(self, module, path):
        """The module that defines what `path` names in `module`, through any re-exports."""
        first, rest = path[0], path[1:]
        outer = {"crate": (), "super": module[:-1], "self": module}.get(first)
        inner = outer if outer is not None else (*module, first)
        if inner in self.imports:
            return self.home(inner, rest) if rest else inner
        for passed in self.passed_on[module]:
            if passed[-1] == first:
                return self.home(module, passed + rest) if passed != path[:1] else module
            if passed[-1] == "*":
                glob = self.home(module, passed[:-1])
                if (found := self.home(glob, path)) != glob:
                    return found
        return module

    def cycles(self):
        graphs = defaultdict(lambda: defaultdict(set))
        for module, paths in self.imports.items():
            for target in {self.home(module, path) for path in paths} - {module}:
                one, other = (*module, "mod"), (*target, "mod")
                depth = next(depth for depth, names in enumerate(zip(one, other)) if names[0] != names[1])
                graphs[one[:depth]][one[depth]].add(other[depth])
        for folder, graph in sorted(graphs.items()):
            try:
                graphlib.TopologicalSorter(graph).prepare()
            except graphlib.CycleError as error:
                yield f"src/{'/'.join(folder)}: {' -> '.join(reversed(error.args[1]))}"


def test_no_folder_has_an_import_cycle():
    assert list(Crate(SOURCE).cycles()) == []


def test_a_cycle_through_a_re_export_is_found(tmp_path):
    (tmp_path / "lib.rs").write_text("mod a;\nmod b;\npub use a::A;")
    (tmp_path / "a.rs").write_text("use super::b::{self, B};")
    (tmp_path / "b.rs").write_text("fn f(_: crate::A) {}")
    assert len(list(Crate(tmp_path).cycles())) == 1


if __name__ == "__main__":
    print("\n".join(Crate(Path(sys.argv[1]) if sys.argv[1:] else SOURCE).cycles()))
