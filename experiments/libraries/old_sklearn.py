"""scikit-learn's KMeans as a program, for a release that needs an older Python than kcsearch does.

kcsearch audit 'exec:old/bin/python old_sklearn.py'
"""

import json
import sys
import warnings

import numpy as np
from sklearn.cluster import KMeans

for line in sys.stdin:
    request = json.loads(line)
    model = KMeans(
        request["k"],
        init=np.array(request["init"]) if "init" in request else "k-means++",
        n_init=request.get("restarts", 1),
        max_iter=request.get("max_iter", 300),
        random_state=request["seed"],
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(np.array(request["X"], dtype=request["dtype"]), sample_weight=request.get("weights"))
    reply = {"centers": model.cluster_centers_.tolist(), "labels": model.labels_.tolist(), "cost": model.inertia_}
    reply["warning"] = str(caught[0].message) if caught else None
    print(json.dumps(reply), flush=True)
