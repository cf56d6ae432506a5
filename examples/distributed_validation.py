"""A PyTorch validation loop on two processes, with uneven shards and a checkpoint.

Each process scores its own shard. Halfway it saves a checkpoint and resumes from it, as it would
after a crash. The first process then merges all the accumulators, and checks the result against one
call on all the rows. The processes talk over this machine's loopback interface.

    python examples/distributed_validation.py
"""

import os
import sys
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
import torch.multiprocessing
from torch.utils.data import DataLoader, Subset, TensorDataset

import scoresweep as ss

CLASSES, FEATURES, BATCH = 100, 32, 256
SHARDS = [range(3001), range(3001, 4750)]
OPTIONS = {
    "metrics": ["roc_auc_macro", "average_precision_macro", "f1_macro", "accuracy@5", "log_loss"],
    "from_logits": True,
}


def model_and_data():
    """A nearest-centre classifier on generated rows, the same in every process.

    Its weights and inputs are small whole numbers, so its logits do not depend on the batch size.
    """
    torch.manual_seed(0)
    centres = torch.randint(-1, 2, (CLASSES, FEATURES)).float()
    y = torch.randint(CLASSES, (SHARDS[-1].stop,))
    x = centres[y] + torch.randint(-2, 3, (len(y), FEATURES))
    model = torch.nn.Linear(FEATURES, CLASSES)
    model.load_state_dict({"weight": centres / 2, "bias": -centres.square().sum(dim=1) / 4})
    return model, TensorDataset(x, y)


@torch.no_grad()
def validate(model, rows, acc):
    for x, y in DataLoader(rows, BATCH):
        acc.update(y, model(x))


def work(rank, folder):
    dist.init_process_group("gloo", (folder / "group").as_uri(), rank=rank, world_size=len(SHARDS))
    model, data = model_and_data()
    shard, checkpoint = SHARDS[rank], folder / f"rank-{rank}.pt"

    with ss.Accumulator(**OPTIONS) as acc:
        done = len(shard) // 2
        validate(model, Subset(data, shard[:done]), acc)
        torch.save({"done": done, "metrics": acc.state_dict()}, checkpoint)

    with ss.Accumulator(**OPTIONS) as acc:
        saved = torch.load(checkpoint)
        acc.load_state_dict(saved["metrics"])
        validate(model, Subset(data, shard[saved["done"] :]), acc)

        # This is the only exchange, so shards need no padding to one length.
        gathered = [None] * len(SHARDS) if rank == 0 else None
        dist.gather_object(acc, gathered)
        if rank == 0:
            for other in gathered[1:]:
                acc.merge(other)
            report, (x, y) = acc.evaluate(), data.tensors
            print(report)
            print("equal to one call:", report == ss.evaluate(y, model(x), **OPTIONS))
    dist.destroy_process_group()


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(work, (Path(folder),), nprocs=len(SHARDS))
