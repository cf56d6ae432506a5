"""`python -m scoresweep`."""

from scoresweep._cli.main import main as _main

if __name__ == "__main__":
    raise SystemExit(_main())
