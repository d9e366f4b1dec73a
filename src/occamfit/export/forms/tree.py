"""The exports of a tree. Nodes go by their positions in `Tree.nodes`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property

from occamfit.core.conditions import Condition, IsMissing, comparison, mentions_gaps, phrase
from occamfit.core.forms.tree import Split, Tree
from occamfit.core.rounding import percent_exact, risk_text
from occamfit.export.code.python import READ_CELLS
from occamfit.export.code.writer import CodeWriter
from occamfit.export.drawing.canvas import Canvas
from occamfit.export.drawing.diagram import Box, draw_diagram
from occamfit.export.drawing.fonts import BOLD, MUTED, PLAIN, SMALL, Font, Lines
from occamfit.export.drawing.table import Row, draw_table
from occamfit.export.forms import FormExport
from occamfit.export.statements import Wording, headings
from occamfit.export.wording import rows_counted
from occamfit.tables.layout import aligned
from occamfit.tables.text import plural, printable, some_of

# What fits on a page. A tree with more leaves than an outline takes is folded.
_MOST_IN_A_DIAGRAM, _MOST_IN_AN_OUTLINE, _ENDS_WHEN_FOLDED = 16, 40, 24
_MOST_CLASSES_IN_A_FOLD, _SHORT_NAME = 3, 14


class TreeExport(FormExport[Tree]):
    form = Tree.form
    shows = "rules", "bands"
    outcome_name = "leaf"

    @cached_property
    def _rules(self) -> list[Wording]:
        return self.families.get("bands" if self.model.ranking else "rules", [])

    @cached_property
    def _labels(self) -> list[str]:
        tree = self.model
        labels = [str(tree.header.classes[index]) for index in tree.leaf_classes()]
        if tree.ranking is None:
            return tree.marked(labels)
        risks = [f"risk {risk_text(risk)}" for risk in tree.ranking.risks]
        if tree.refer is None and not (self.certificate and self.certificate.decision):
            return risks
        return list(map("{}, {}".format, tree.marked(labels), risks))

    @cached_property
    def _leaves_under(self) -> dict[int, range]:
        under = {at: range(leaf, leaf + 1) for leaf, at in enumerate(self.model.leaves)}
        for at, split in reversed(self.model.splits.items()):
            under[at] = range(under[split.yes].start, under[split.no].stop)
        return under

    def _rules_under(self, at: int) -> list[Wording]:
        return [self._rules[leaf] for leaf in self._leaves_under[at] if self._rules]

    def _rows(self, at: int) -> int:
        return sum(rule.statement.rows for rule in self._rules_under(at))

    @property
    def plain_form(self) -> str:
        name = "PlainRiskTree" if self.model.ranking else "PlainTree"
        return f"occamfit.verifier.forms.tree.{name}"

    def text(self) -> list[str]:
        if not self._rules:
            return super().text()
        lines = [
            [words] if at is None else [words, f"→ {self._labels[at]}", *self._rules[at].cells]
            for words, at in self.model.outline()
        ]
        table = aligned([["", "", *headings(self._rules)], *lines], "<<>><")
        return [*table, *map(printable, self._risk_key()), *self.model.footnote]

    def _risk_key(self) -> Iterator[str]:
        if ranking := self.model.ranking:
            yield f'Each risk is the share of "{ranking.event}" among the leaf\'s fitting rows.'

    def _code(self, code: CodeWriter, values: Mapping[int, str], at: int = 0) -> list[str]:
        """Only a split's smaller side is nested, so the code is at most log2(leaves) deep."""
        cases = []
        while isinstance(node := self.model.nodes[at], Split):
            answer = len(self._leaves_under[node.yes]) <= len(self._leaves_under[node.no])
            smaller, at = (node.yes, node.no) if answer else (node.no, node.yes)
            cases.append((code.when(node.condition, answer), self._code(code, values, smaller)))
        return code.first_of(cases, values[at])

    def _classes(self, code: CodeWriter) -> list[str]:
        return self._code(code, {at: code.label(it.label) for at, it in self.model.leaves.items()})

    def sql(self, sql: CodeWriter) -> list[str]:
        return self._classes(sql)

    def python(self, python: CodeWriter) -> list[str]:
        return [READ_CELLS, *self._classes(python)]

    def outcome_code(self, code: CodeWriter) -> list[str]:
        return self._code(code, {at: str(at) for at in self.model.leaves})

    def outcome_values(self) -> dict[int, int]:
        return {at: leaf for leaf, at in enumerate(self.model.leaves)}

    def picture(self) -> Canvas:
        """The first that fits on a page of a diagram, an outline, and one with short names."""
        if self.model.n_leaves <= _MOST_IN_A_DIAGRAM:
            canvas = draw_diagram(list(self._boxes()))
            if canvas.fits_on_a_page:
                return canvas
        opened, titles = self._opened(), ["Rule", "Estimate" if self.model.ranking else "Class"]
        titles += map(str.capitalize, headings(self._rules) if self._rules else ())
        canvas = draw_table(titles, list(self._outline(opened, {})), "<<>><")
        names = dict.fromkeys(split.condition.column for split in opened.values())
        long = dict(enumerate((it for it in names if len(it) > 2 * _SHORT_NAME), start=1))
        if long and not canvas.fits_on_a_page:
            short = {name: f"[{n}] {name[:_SHORT_NAME].rstrip()}…" for n, name in long.items()}
            canvas = draw_table(titles, list(self._outline(opened, short)), "<<>><")
            canvas.paragraph(f"[{n}] {name}" for n, name in long.items())
        return canvas

    def _boxes(self, at: int = 0, depth: int = 0, edge: Lines = ()) -> Iterator[Box]:
        node, rules = self.model.nodes[at], self._rules_under(at)
        if isinstance(node, Split):
            rows = plural(self._rows(at), "row") if rules else ""
            yield Box(depth, edge, [(node.condition.column, PLAIN), (rows, SMALL)], rounded=True)
            yield from self._boxes(node.yes, depth + 1, self._edge(node.condition, True))
            yield from self._boxes(node.no, depth + 1, self._edge(node.condition, False))
            return
        text = [(self._labels[self._leaves_under[at][0]], BOLD)]
        for rule in rules:
            counts = f"{rule.count:,} of {rule.statement.rows:,} {rule.event}"
            if self.model.ranking:
                counts = f"{plural(rule.count, 'event')} in {rule.statement.rows:,}"
            bound = "" if rule.is_vacuous else rule.certified(in_symbols=True)
            text += ((it, Font(SMALL.size)) for it in (counts, bound))
        usual = self.certificate.baseline[0] if self.certificate else self.model.header.classes[0]
        yield Box(depth, edge, text, shaded=node.label != usual)

    def _edge(self, condition: Condition, answer: bool) -> Lines:
        if isinstance(condition, IsMissing):
            return [("missing" if answer else "not missing", PLAIN)]
        gaps = "or missing" if mentions_gaps(condition, answer, self.model.header) else ""
        return [(comparison(condition, answer, self.model.header), PLAIN), (gaps, SMALL)]

    def _opened(self) -> dict[int, Split]:
        """The splits that an outline has room for: the busiest, and of those the highest."""
        splits, depths = self.model.splits, {0: 0}
        if self.model.n_leaves <= _MOST_IN_AN_OUTLINE:
            return splits
        while len(depths) < 2 * _ENDS_WHEN_FOLDED - 1:
            closed = [at for at in depths if at in splits and splits[at].yes not in depths]
            at = min(closed, key=lambda at: (-self._rows(at), depths[at], at))
            depths[splits[at].yes] = depths[splits[at].no] = depths[at] + 1
        return {at: split for at, split in splits.items() if split.yes in depths}

    def _outline(self, opened: dict[int, Split], short: dict[str, str]) -> Iterator[Row]:
        waiting = [(0, "All rows", 0)]
        while waiting:
            at, words, depth = waiting.pop()
            if at not in opened:
                yield self._end(at, words, depth)
                continue
            yield Row([words], depth)
            condition, name = opened[at].condition, opened[at].condition.column
            for child, answer in (opened[at].no, False), (opened[at].yes, True):
                test = phrase(condition, answer, self.model.header).removeprefix(name)
                waiting.append((child, short.get(name, name) + test, depth + 1))

    def _end(self, at: int, words: str, depth: int) -> Row:
        """A leaf, or a folded branch with its commonest answers."""
        leaves, rules = self._leaves_under[at], self._rules_under(at)
        answers: Counter[str] = Counter()
        for leaf in leaves:
            answers[self._labels[leaf]] += self._rules[leaf].statement.rows if rules else 0
        cells = [some_of([it for it, _ in answers.most_common()], _MOST_CLASSES_IN_A_FOLD)]
        if rules:
            cells += f"{self._rows(at):,}", f"{sum(rule.count for rule in rules):,}"
        if len(leaves) > 1:
            return Row([f"{words}  [+ {len(leaves):,} leaves]", *cells], depth, Font(color=MUTED))
        return Row([words, *cells, *(rule.certified(in_symbols=True) for rule in rules)], depth)

    def key(self) -> Iterator[str]:
        yield f'Each leaf predicts "{self.model.header.target}".'
        yield from (*self._risk_key(), *self.model.footnote)
        if self.model.n_leaves > _MOST_IN_AN_OUTLINE:
            yield (
                f"The tree has {self.model.n_leaves:,} leaves, so it is folded: a branch marked + "
                "goes on, and shows some of its answers. The text export lists every leaf."
            )
        if self.certificate is not None:
            yield (
                f"Counts are of the {rows_counted(self.certificate)}. The leaves' bounds hold "
                f"together, with {percent_exact(self.certificate.confidence)} confidence."
            )
        if any(rule.is_vacuous for rule in self._rules):
            yield "Where a leaf shows no bound, these rows certify nothing better than a guess."
