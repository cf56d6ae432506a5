"""Choose a threshold and compare two models, on scikit-learn's copy of the Wisconsin breast data.

    python examples/threshold_and_comparison.py [PLOT.png]

This needs scikit-learn and Matplotlib.
"""

import sys

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import scoresweep as ss

data = load_breast_cancer()
x, y = data.data[:, :5], data.target_names[data.target]  # five features leave room for error
x_train, x_rest, y_train, y_rest = train_test_split(
    x, y, train_size=0.3, stratify=y, random_state=0
)
x_tune, x_test, y_tune, y_test = train_test_split(x_rest, y_rest, test_size=0.5, random_state=0)
models = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression()).fit(x_train, y_train),
    "naive Bayes": GaussianNB().fit(x_train, y_train),
}
scores = {name: model.predict_proba(x_test)[:, 1] for name, model in models.items()}
sweeps = {name: ss.Sweep(y_test, score, pos_label="malignant") for name, score in scores.items()}

# A threshold flatters the rows that chose it, so choose on some and report on others.
tuning = ss.Sweep(y_tune, models["logistic"].predict_proba(x_tune)[:, 1], pos_label="malignant")
point = tuning.best("precision", min_recall=0.95)
table = sweeps["logistic"].at(point.threshold)
print(f"On the tuning rows: {point}\n\nOn the test rows: {table}\n")

print(ss.compare(y_test, *scores.values(), pos_label="malignant"))

figure, (roc, pr, matrix) = plt.subplots(1, 3, figsize=(14, 4.5), layout="constrained")
for name, sweep in sweeps.items():
    sweep.plot_roc(roc, label=name)
    sweep.plot_pr(pr, label=name)
table.plot(matrix)
path = sys.argv[1] if len(sys.argv) > 1 else "comparison.png"
figure.savefig(path)
print(f"\nPlots saved to {path}")
