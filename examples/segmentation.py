"""Pixel-level AUROC and per-class IoU, batch by batch, on generated masks."""

import numpy as np

import scoresweep as ss

CLASSES = ["background", "scratch", "dent"]
UNLABELLED = 255


def batches(count=20, shape=(8, 256, 256)):
    """True masks, and a model's logits for each class."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        masks = np.zeros(shape, np.uint8)
        for mask in masks:
            top, left = rng.integers(10, 200, 2)
            mask[top : top + 30, left : left + 40] = rng.integers(1, 3)
        logits = rng.standard_normal((3, *shape), np.float32)
        logits += 4 * (masks == np.arange(3).reshape(3, 1, 1, 1))
        masks[:, :4] = UNLABELLED
        yield masks, logits


table = ss.Confusion([], [])
with ss.Accumulator(memory_limit="128MB", ignore_label=UNLABELLED) as defects:
    for masks, logits in batches():
        table += ss.Confusion(masks, logits.argmax(axis=0), ignore_label=UNLABELLED)
        is_defect = np.where(masks == 2, 1, masks)
        defects.update(is_defect, logits[1:].max(axis=0) - logits[0])
    print("Defect or not:", defects.evaluate(["roc_auc", "average_precision"]))

print()
for label, iou in zip(table.labels, table.jaccard(average=None), strict=True):
    print(f"IoU of {CLASSES[label]}: {iou:.4f}")
print(f"mean IoU: {table.jaccard(average='macro'):.4f}")
