"""A plain scan: its start, each language, and what it costs beside parsing and on one core."""

import os
import shutil

from .bench import REPOSITORY, SMALL, Bench, Failure, Tree, duration, table

SERVICES = REPOSITORY / "crates/lurcher/tests/services"
SUFFIXES = {"go": "go", "java": "java", "javascript": "js", "kotlin": "kt", "python": "py", "typescript": "ts"}


def start(bench: Bench) -> None:
    """Each language loads specs of its own, so each gets a project: the longest file of a small service."""
    times = {}
    for language, suffix in SUFFIXES.items():
        sources = (SERVICES / language / "flawed").rglob(f"*.{suffix}")
        project = Tree(language, bench.folder())
        shutil.copy(max(sources, key=lambda path: path.stat().st_size), project.root)
        times[language] = bench.time(project, "scan").wall
    bench.at_most("A one-file project, start to exit", 50, " ms", {name: it * 1000 for name, it in times.items()})
    times["none: `--version`"] = bench.time(SMALL, "--version").wall
    table(["One file", "Start to exit"], [[language, duration(wall)] for language, wall in times.items()])


def languages(bench: Bench) -> None:
    services = [Tree(f"small {language} service", SERVICES / language / "flawed") for language in SUFFIXES]
    rows = []
    for tree in services + bench.applications():
        scan = bench.scan(tree)
        rows.append(
            [
                tree.name,
                ", ".join(scan.main_languages),
                f"{scan.lines:,}",
                str(scan.findings),
                duration(scan.run.wall),
                duration(scan.run.cpu),
                f"{scan.run.mib:.0f}",
                f"{scan.lines / scan.run.cpu:,.0f}",
            ]
        )
    table(["Tree", "Languages", "Lines analysed", "Findings", "Wall", "CPU", "MiB", "Lines a CPU second"], rows)


def parsing(bench: Bench) -> None:
    rows, ratios = [], {}
    for tree in bench.applications():
        scan, parse = bench.scan(tree).run, bench.time(tree, "debug", "parse")
        cpu, wall = scan.cpu / parse.cpu, scan.wall / parse.wall
        ratios[tree.name] = max(cpu, wall)
        rows.append([tree.name, duration(parse.cpu), duration(scan.cpu), f"{cpu:.1f}x", f"{wall:.1f}x"])
    table(["Tree", "Parsing alone, CPU", "Scan, CPU", "Ratio, CPU", "Wall"], rows)
    bench.at_most("A scan against parsing alone, CPU and wall", 3, "x", ratios)


def cores(bench: Bench) -> None:
    if (os.cpu_count() or 1) < 2:
        raise Failure("this machine has one core")
    rows, ratios = [], {}
    for tree in bench.applications():
        two = bench.scan(tree).run
        if os.cpu_count() != 2:
            two = bench.time(tree, "scan", "--format", "json", "--threads", "2")
        one = bench.time(tree, "scan", "--format", "json", "--threads", "1")
        if one.output != two.output:
            raise Failure(f"the report on {tree.name} depends on the number of threads")
        ratios[tree.name] = one.wall / two.wall
        rows.append([tree.name, duration(one.wall), duration(two.wall), f"{ratios[tree.name]:.2f}x"])
    table(["Tree", "One thread", "Two", "Times as fast"], rows)
    bench.at_least("Two cores against one", 1.7, "x", ratios)
