"""A Naive Bayes spam filter in plain NumPy, from training to evaluation.

    python examples/spam_filter.py [FILE]

Each line of FILE is "spam" or "ham", a tab, and the message. Without one, messages are generated.
"""

import re
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np

import scoresweep as ss


def words(message):
    return re.findall(r"\w+", message.lower())


def words_and_pairs(message):
    return words(message) + [" ".join(pair) for pair in pairwise(words(message))]


def count_matrix(messages, dictionary):
    return np.array([[counts[word] for word in dictionary] for counts in map(Counter, messages)])


def log_joint(train, is_spam, queries, *, smooth=True, use_counts=False):
    """ln P(query, ham) and ln P(query, spam), from count matrices.

    Each word is present or absent (Bernoulli) or, with `use_counts`, drawn again and again. Add-one
    smoothing keeps one unseen word from ruling a class out.
    """
    extra, columns = int(smooth), []
    for own in train[~is_spam], train[is_spam]:
        if use_counts:
            chance = (own.sum(axis=0) + extra) / (own.sum() + extra * own.shape[1])
            factors = chance**queries
        else:
            chance = ((own > 0).sum(axis=0) + extra) / (len(own) + 2 * extra)
            factors = np.where(queries > 0, chance, 1 - chance)
        with np.errstate(divide="ignore"):
            columns.append(np.log(len(own) / len(train)) + np.log(factors).sum(axis=1))
    return columns


def worked_example(smooth):
    """P(query, ham) and P(query, spam) for the query "just prince"."""
    dictionary = ["prince", "money", "free", "just"]
    messages = ["prince money", "free", "free", "free", "prince free", "just prince"]
    counts = count_matrix(map(words, messages), dictionary)
    return np.exp(log_joint(counts[:5], np.arange(5) < 2, counts[5:], smooth=smooth))[:, 0]


def read_messages(path):
    lines = [line for line in Path(path).read_text("utf-8-sig").splitlines() if line.strip()]
    labels, _, messages = zip(*(line.partition("\t") for line in lines), strict=True)
    labels = np.array([label.strip().lower() for label in labels])
    if set(labels) != {"spam", "ham"}:
        sys.exit(f"{path}: each line must be 'spam' or 'ham', a tab and a message, with both kinds")
    return list(messages), labels == "spam"


def generate_messages(rng, n=4000):
    is_spam, common = rng.random(n) < 0.08, 1 / np.arange(1, 401)
    odds = {False: common, True: common * rng.lognormal(0, 0.9, 400)}
    drawn = (rng.choice(400, rng.integers(5, 25), p=odds[s] / odds[s].sum()) for s in is_spam)
    return [" ".join(f"w{word}" for word in message) for message in drawn], is_spam


def main(path=None):
    for smooth in False, True:
        ham, spam = worked_example(smooth)
        print(f"'just prince', {smooth=}: P(query, spam) = {spam:.5f}, P(query, ham) = {ham:.5f}")

    rng = np.random.default_rng(0)
    messages, is_spam = read_messages(path) if path else generate_messages(rng)
    held_out = rng.random(len(messages)) < 0.3
    source = path or "generated messages, not real ones"
    print(f"\n{held_out.sum()} held out of {len(messages)} ({source})")

    log_odds = {"pass everything": np.full(held_out.sum(), -1.0)}
    for name, features, options in [
        ("unsmoothed", words, {"smooth": False}),
        ("smoothed", words, {}),
        ("word pairs", words_and_pairs, {}),
        ("word counts", words, {"use_counts": True}),
    ]:
        found = [features(message) for message in messages]
        seen = Counter(f for own, out in zip(found, held_out, strict=True) if not out for f in own)
        counts = count_matrix(found, [feature for feature, _ in seen.most_common(1000)])
        ham, spam = log_joint(counts[~held_out], is_spam[~held_out], counts[held_out], **options)
        # Unsmoothed, both classes can be impossible: call that a tie.
        log_odds[name] = np.subtract(spam, ham, out=np.zeros(len(ham)), where=spam != ham)

    metrics = ["accuracy", "recall", "f1", "roc_auc", "average_precision"]
    print(f"{'':16}", *(f"{m:>4}" for m in metrics), sep="  ")
    for name, score in log_odds.items():
        report = ss.evaluate(is_spam[held_out], score, y_pred=score > 0, metrics=metrics)
        print(f"{name:16}", *(f"{report[m]:{len(m)}.2f}" for m in metrics), sep="  ")
    print("\nPassing everything catches no spam, yet its accuracy is the share of ham.")


if __name__ == "__main__":
    main(*sys.argv[1:2])
