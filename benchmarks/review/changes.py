"""What a review of a change sends, for the ordinary commits that came before each flaw."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from ..yardstick.yardstick import git_folder
from .scripted import keep, review

# A commit that touches none of these costs nothing, and would flatter the median.
SOURCE = [f"*.{ending}" for ending in ("py", "go", "java", "kt", "js", "ts", "tsx")]


def git(tree: Path, *arguments: str | Path) -> str:
    return subprocess.run(["git", *arguments], cwd=tree, check=True, capture_output=True, text=True).stdout


def measure(options: argparse.Namespace, flaws: list[dict[str, str]]) -> None:
    print("| Repository | Commit | Calls | Tokens |\n|---|---|---|---|")
    totals = []
    for repo, newest in {flaw["repo"]: flaw["flawed"] for flaw in flaws}.items():
        copy = git_folder(repo, options.copies) or sys.exit(f"no copy of {repo}")
        with tempfile.TemporaryDirectory() as folder:
            tree = Path(folder)
            git(tree, "init", "--quiet")
            (tree / ".git/objects/info/alternates").write_text(f"{copy.resolve()}/objects\n")
            for commit in git(tree, "rev-list", "--no-merges", f"-{options.commits}", newest, "--", *SOURCE).split():
                git(tree, "checkout", "--quiet", "--force", commit)
                done = review(options.lurcher, tree, "--diff", "HEAD~1")
                keep(done, options.keep, commit[:10])
                totals.append(done.tokens)
                print(f"| {repo} | {commit[:10]} | {len(done.calls)} | {done.tokens:,} |", flush=True)
    paid = [tokens for tokens in totals if tokens]
    print(f"\n{len(totals)} commits: a median of {statistics.median(totals):,.0f} tokens, and at most {max(totals):,}")
    if paid:
        print(f"The {len(paid)} that needed a call: a median of {statistics.median(paid):,.0f}")
