"""Fit a model on two processes with uneven shards. Each writes down the values that it saw."""

import json
import sys
from pathlib import Path

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch.utils.data import DataLoader, TensorDataset
from torchmetrics import MetricCollection

from scoresweep.adapters import torch_metric

FOLDER = Path(sys.argv[1])
SCORES, Y = torch.load(FOLDER / "rows.pt")


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))
        self.train_auc, self.auc = torch_metric("roc_auc"), torch_metric("roc_auc")
        self.collection = MetricCollection([torch_metric("log_loss"), torch_metric("ks")])
        self.logged = []

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)

    def train_dataloader(self):
        return DataLoader(TensorDataset(SCORES, Y), 150)

    def val_dataloader(self):
        shard = slice(70, None) if self.global_rank else slice(70)
        return DataLoader(TensorDataset(SCORES[shard], Y[shard]), 32)

    def training_step(self, batch, _):
        self.train_auc(*batch)
        self.log("train_auc", self.train_auc, on_step=True, on_epoch=True)
        return self.weight.square().sum()

    def validation_step(self, batch, _):
        self.auc.update(*batch)
        self.collection.update(*batch)
        self.log("auc", self.auc)
        self.log_dict(self.collection)

    def on_validation_end(self):
        self.logged.append(self.trainer.callback_metrics["auc"].item())

    def on_train_end(self):
        metric, computed = torch_metric("roc_auc"), []
        for rows in slice(100), None, slice(100, None):
            if self.global_rank and rows:
                metric.update(SCORES[rows], Y[rows])
            computed.append(metric.compute().item())
        found = {
            "logged": self.logged,
            "best": [self.trainer.checkpoint_callback.best_model_score.item()],
            "collected": self.trainer.callback_metrics["log_loss"].item(),
            "with an empty shard": computed,
        }
        (FOLDER / f"{self.global_rank}.json").write_text(json.dumps(found))


if __name__ == "__main__":
    checkpoint = ModelCheckpoint(FOLDER, monitor="auc", mode="max")
    lightning.Trainer(
        accelerator="cpu",
        devices=2,
        strategy="ddp_fork",
        max_epochs=2,
        num_sanity_val_steps=0,
        use_distributed_sampler=False,
        callbacks=[checkpoint],
        logger=False,
        enable_progress_bar=False,
        default_root_dir=FOLDER,
    ).fit(Model())
    Model.load_from_checkpoint(checkpoint.best_model_path)
