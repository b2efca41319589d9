"""Run every benchmark, or those named, each in a process of its own."""

import subprocess
import sys
from pathlib import Path


def main():
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    names = sys.argv[1:] or [module.stem for module in modules if "\ndef main(" in module.read_text()]
    failed = []
    for name in names:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
            failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


main()
