set -euo pipefail
python3 - <<'PY'
import numpy as np
import pandas as pd

samples = pd.read_csv("data/samples.csv", index_col="sample").query("qc == 'pass'")
counts = pd.read_csv("data/counts.csv", index_col="gene")[samples.index]
values = np.log2(counts / counts.sum() * 1e6 + 1)[(counts >= 10).sum(axis=1) >= 6]
treated = values.loc[:, samples.condition == "treated"]
control = values.loc[:, samples.condition == "control"]
print((treated.mean(axis=1) - control.mean(axis=1)).idxmax())
PY
