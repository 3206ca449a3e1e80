"""Write the manual's reference pages from the code: `python -m tools.docs`."""

from pathlib import Path

from tools.docs import api, commands

DOCS = Path(__file__).parents[2] / "docs"
GENERATED = {DOCS / "cli.md": commands.write, DOCS / "python.md": api.write}

if __name__ == "__main__":
    for path, write in GENERATED.items():
        path.write_text(write(), encoding="utf-8")
        print(f"Wrote {path}")
