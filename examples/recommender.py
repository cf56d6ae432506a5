"""Score two recommenders by the top ten items that they show each user, on generated ratings."""

import numpy as np

import scoresweep as ss

USERS, ITEMS = 2000, 300
rng = np.random.default_rng(0)
tastes, traits = rng.normal(size=(USERS, 4)), rng.normal(size=(ITEMS, 4))
popularity = rng.normal(size=ITEMS)

# A long table, with a row for each item that a user could be shown. Users differ in how many.
user, item = np.nonzero(rng.random((USERS, ITEMS)) < rng.uniform(0.1, 0.6, (USERS, 1)))
appeal = popularity[item] + (tastes[user] * traits[item]).sum(axis=1)
grade = np.digitize(appeal + rng.normal(size=len(user)), [3, 4.5, 6])

models = {"most popular": popularity[item], "personal": appeal + rng.normal(size=len(user))}
print(ss.compare_models(grade, models, groups=user, metrics=["ndcg@10", "mrr", "recall@10"]))
