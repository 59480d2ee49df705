"""Prints a measured pair with its ratio and limit."""


def header(ours, theirs):
    print(f"\n{'':<44}{ours:>13}{theirs:>13}")


def report(name, ours, theirs, unit, limit=None):
    met = limit is None or ours / theirs <= limit
    figures = "".join(f"{each:9.{0 if each >= 100 else 1}f} {unit:<3}" for each in (ours, theirs))
    verdict = f"  limit {limit}x  {'ok' if met else 'MISSED'}" if limit else ""
    print(f"{name:<44}{figures}{ours / theirs:7.2f}x{verdict}", flush=True)
    return met
