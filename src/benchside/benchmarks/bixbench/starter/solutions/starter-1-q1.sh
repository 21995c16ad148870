set -euo pipefail
python3 - <<'PY'
import numpy as np
import pandas as pd
from scipy import stats

samples = pd.read_csv("data/samples.csv", index_col="sample").query("qc == 'pass'")
counts = pd.read_csv("data/counts.csv", index_col="gene")[samples.index]
values = np.log2(counts / counts.sum() * 1e6 + 1)[(counts >= 10).sum(axis=1) >= 6]
treated = values.loc[:, samples.condition == "treated"]
control = values.loc[:, samples.condition == "control"]
p = np.sort(stats.ttest_ind(treated, control, axis=1).pvalue)
adjusted = np.minimum.accumulate((p * len(p) / np.arange(1, len(p) + 1))[::-1])
print((adjusted < 0.05).sum())
PY
