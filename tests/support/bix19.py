"""Computing study bix-19's five answers from its data file, as a scripted model does."""

import re

IDS = [f"bix-19-q{number}" for number in range(1, 6)]
_SCRIPT = """
import glob, math, pandas, scipy.stats, statsmodels.api, statsmodels.formula.api, statsmodels.stats.power
cells = pandas.read_csv(glob.glob("{folder}/**/NeuN_quantification.csv", recursive=True)[0])
kd, control = (cells.NeuN[cells.Hemispere == side] for side in ("KD", "CTRL"))
d = (kd.mean() - control.mean()) / math.sqrt((kd.var() + control.var()) / 2)
n = math.ceil(statsmodels.stats.power.TTestIndPower().solve_power(d, alpha=0.05, power=0.8))
anova = statsmodels.api.stats.anova_lm(statsmodels.formula.api.ols("NeuN ~ Hemispere * Sex", cells).fit(), typ=2)
print("RESULT" + "=" + str({expression}) + ";")
"""
_EXPRESSIONS = {
    "perform a power analysis": "n",
    "What is the Cohen's d": "d",
    "Shapiro-Wilk": "scipy.stats.shapiro(kd)[0]",
    "F-statistic": 'anova.F["Hemispere:Sex"]',
    "minimum sample size": 'f"{n} samples"',
}


def command_for(question, folder="data"):
    (expression,) = (expression for words, expression in _EXPRESSIONS.items() if words in question)
    return f"python3 - <<'END'{_SCRIPT.format(folder=folder, expression=expression)}END"


def result_in(output):
    return re.search(r"RESULT=(.*?);", output)[1]
