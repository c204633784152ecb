#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""An ordinary DistributedDataParallel job on Gloo, which knows nothing of MRC.

A small network learns to imitate another. Start it on each host with RANK, WORLD_SIZE,
MASTER_ADDR and MASTER_PORT set, as torchrun does.
"""

import ctypes
import hashlib
from collections.abc import Callable

import torch
from torch import distributed, nn

STEPS = 12
WIDTH = 192
BATCH = 4


def network() -> nn.Module:
    return nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))


def fingerprint(model: nn.Module) -> str:
    weights = nn.utils.parameters_to_vector(model.parameters()).detach()
    size = weights.numel() * weights.element_size()
    return hashlib.sha256(ctypes.string_at(weights.data_ptr(), size)).hexdigest()


def train(after_step: Callable[[int], None] = lambda step: None) -> None:
    distributed.init_process_group("gloo")
    rank = distributed.get_rank()

    torch.manual_seed(0)
    teacher = network()
    model = nn.parallel.DistributedDataParallel(network())
    optimizer = torch.optim.SGD(model.parameters(), lr=1.0)

    torch.manual_seed(1 + rank)
    inputs = torch.randn(BATCH, WIDTH)
    targets = teacher(inputs).detach()

    for step in range(1, STEPS + 1):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(inputs), targets)
        loss.backward()
        optimizer.step()
        if rank == 0:
            print(f"step {step:2} loss {loss.item():.5f}", flush=True)
        after_step(step)

    print(f"rank {rank} weights {fingerprint(model)}", flush=True)
    distributed.barrier()


if __name__ == "__main__":
    train()
