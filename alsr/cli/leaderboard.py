"""A fusion campaign's test errors, as text."""

from alsr_analysis.formats import cell
from alsr_analysis.leaderboards import Standings

from alsr.cli import text
from alsr.manifest import Manifest
from alsr.store.reader import Reader


def leaderboard_text(reader: Reader, manifest: Manifest) -> str:
    standings, blocks = Standings.of(reader, manifest), []
    for problem, table in standings.by_problem().items():
        rows = [list(table), *([cell(v) for v in row] for row in table.itertuples(index=False))]
        blocks.append(f"{problem}: {standings.caption(problem)}\n{text.table(rows)}")
    return "\n\n".join(blocks)
