"""Draw the tutorial's pictures anew, by running its own examples in docs/pictures."""

import contextlib
import doctest
import re
from pathlib import Path

import matplotlib

DOCS = Path(__file__).resolve().parents[1]

matplotlib.use("agg")
matplotlib.rcParams["savefig.dpi"] = 90
blocks = re.findall(r"```pycon\n(.*?)```", (DOCS / "tutorial.md").read_text("utf-8"), re.DOTALL)
with contextlib.chdir(DOCS / "pictures"):
    doctest.run_docstring_examples(
        "\n".join(blocks), {}, name="tutorial.md", optionflags=doctest.ELLIPSIS
    )
