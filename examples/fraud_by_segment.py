"""A fraud model's report by segment, on generated payments."""

import numpy as np

import scoresweep as ss

PAYMENTS = 500_000
rng = np.random.default_rng(0)
channel = rng.choice(["app", "shop", "web"], PAYMENTS, p=[0.3, 0.5, 0.2])
risk = rng.normal(-6, 1.8, PAYMENTS) + (channel == "web")
fraud = rng.random(PAYMENTS) < 1 / (1 + np.exp(-risk))
# The model knows less about the app, and does not know that the web is riskier.
noise = rng.normal(0, np.where(channel == "app", 1.5, 0.5))
probability = 1 / (1 + np.exp(-(risk - (channel == "web") + noise)))

names = ["roc_auc", "recall@fpr=0.01", "lift@1%", "calibration_ratio"]
print(
    ss.evaluate_groups(fraud, probability, groups={"channel": channel}, metrics=names), end="\n\n"
)

sweep = ss.Sweep(fraud, probability)
print(sweep.table(thresholds=[0.5, 0.2, 0.1, 0.05]), end="\n\n")

# In use, one threshold serves all the channels, so their false positive rates differ.
threshold = sweep.best("recall", max_fpr=0.01).threshold
rates = ["recall", "precision", "fpr"]
by = ss.evaluate_groups(
    fraud, probability, groups=channel, threshold=threshold, metrics=rates, level=0.95
)
print(by, by.gaps(), sep="\n\n")
