"""Compare three models as a paper would, on scikit-learn's copy of the Wisconsin breast data.

    python examples/threshold_and_comparison.py [PLOT.png]

It prints a table of the models' metrics with 95% intervals and tests against a baseline, then the
sensitivity and specificity at a chosen threshold, and saves the curves. It needs scikit-learn and
Matplotlib.
"""

import sys

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import scoresweep as ss

MALIGNANT = {"pos_label": "malignant"}

data = load_breast_cancer()
x, y = data.data[:, :5], data.target_names[data.target]  # five features leave room for error
x_train, x_rest, y_train, y_rest = train_test_split(
    x, y, train_size=0.3, stratify=y, random_state=0
)
x_tune, x_test, y_tune, y_test = train_test_split(x_rest, y_rest, test_size=0.5, random_state=0)
models = {
    "tree": DecisionTreeClassifier(max_depth=2, random_state=0),
    "naive Bayes": GaussianNB(),
    "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
}
scores = {
    name: model.fit(x_train, y_train).predict_proba(x_test)[:, 1] for name, model in models.items()
}

metrics = ["roc_auc", "average_precision", "brier", "recall@specificity=0.9"]
results = ss.compare_models(y_test, scores, metrics=metrics, baseline="tree", rng=0, **MALIGNANT)
print(f"{results}\n")  # results.to_markdown() and results.to_pandas() export it

auc = results.reports["logistic"].intervals["roc_auc"]
gain = results.comparisons["logistic"]["roc_auc"]
print(f"Logistic regression has a ROC AUC of {auc:.3f}. Its gain on the tree is {gain:.3f}.\n")

# A threshold flatters the rows that chose it, so choose on some and report on others.
tuning = ss.Sweep(y_tune, models["logistic"].predict_proba(x_tune)[:, 1], **MALIGNANT)
threshold = tuning.best("precision", min_recall=0.95).threshold
rates = ["sensitivity", "specificity", "ppv", "npv"]
print("Logistic regression, at the threshold that found 95% of the cancers in the tuning rows:")
print(
    ss.evaluate(
        y_test, scores["logistic"], threshold=threshold, metrics=rates, level=0.95, **MALIGNANT
    )
)

figure, (roc, pr, matrix) = plt.subplots(1, 3, figsize=(14, 4.5), layout="constrained")
sweeps = {name: ss.Sweep(y_test, score, **MALIGNANT) for name, score in scores.items()}
for name, sweep in sweeps.items():
    sweep.plot_roc(roc, label=name)
    sweep.plot_pr(pr, label=name)
sweeps["logistic"].at(threshold).plot(matrix)
path = sys.argv[1] if len(sys.argv) > 1 else "comparison.png"
figure.savefig(path)
print(f"\nPlots saved to {path}")
