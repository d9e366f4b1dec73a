"""pysubgroup's beam search, in its own environment.

python pysubgroup_peer.py IN.npz OUT.npz OPTIONS_AS_JSON
"""

import json
import sys
import time

import numpy as np
import pandas as pd
import pysubgroup as ps

table = pd.DataFrame(dict(np.load(sys.argv[1])))
start = time.process_time()
selectors = ps.create_selectors(table, ignore=["wrong"], **json.loads(sys.argv[3]))
target = ps.BinaryTarget("wrong", True)
task = ps.SubgroupDiscoveryTask(table, target, selectors, ps.SimpleBinomialQF(), depth=3)
found = ps.BeamSearch().execute(task).to_descriptions()
seconds = time.process_time() - start
np.savez(sys.argv[2], covered=[rule.covers(table) for _, rule in found], seconds=seconds)
