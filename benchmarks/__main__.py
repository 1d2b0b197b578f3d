"""Every timing, one after the other: Python beside its peers, HTTP, the command line, the editor and labelling."""

import subprocess
import sys

from benchmarks.common import parser

arguments = parser(__doc__).parse_args()
for name, *options in (["speed"], ["interfaces"], ["editor"], ["labels", "--parts", "speed"]):
    print(f"\n{name}", flush=True)
    subprocess.run(
        [sys.executable, "-m", f"benchmarks.{name}", arguments.data, "--model", arguments.model, *options], check=True
    )
