"""Every benchmark, each in a process of its own: python -m benchmarks DATA_FOLDER"""

import subprocess
import sys

for name in "risk", "decisions", "trees", "exact", "small_models", "replay", "classic", "scale":
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *sys.argv[1:]], check=True)
