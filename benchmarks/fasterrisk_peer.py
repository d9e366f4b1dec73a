"""FasterRisk's best score, in its own environment: python fasterrisk_peer.py IN.npz OUT.npz"""

import sys
import time

import numpy as np
from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer

given = np.load(sys.argv[1])
items, signs, test_items = (given[name].astype(float) for name in ("items", "signs", "test_items"))
start = time.process_time()
optimizer = RiskScoreOptimizer(X=items, y=signs, k=int(given["lines"]))
optimizer.optimize()
seconds = time.process_time() - start
multipliers, intercepts, points = optimizer.get_models()
best = RiskScoreClassifier(multipliers[0], intercepts[0], points[0])
np.savez(sys.argv[2], risks=best.predict_prob(test_items), seconds=seconds)
