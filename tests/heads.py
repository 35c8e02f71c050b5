"""Heads and rules as a user would write them."""

import torch
from torch import nn

import hierviz


class SummedSoftmax(nn.Module):
    """What flat_softmax does, with a float32 parameter, a float32 buffer and dropout."""

    def __init__(self, tree):
        super().__init__()
        below = torch.zeros(len(tree.leaves), len(tree))
        for column, leaf in enumerate(tree.leaves):
            below[column, tree.lineage(leaf)] = 1
        self.below, self.scale = nn.Buffer(below), nn.Parameter(torch.ones(()))
        self.dropout = nn.Dropout(0.5)

    def forward(self, theta):
        return self.dropout(theta * self.scale).softmax(1) @ self.below


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, theta):
        return self.function(theta)


def summed(module=SummedSoftmax, **options):
    options = {"columns": "leaves", "guarantees": "bcd"} | options
    return hierviz.Parametrisation("summed", "Summed", "A softmax, summed.", module, **options)


def scaled(scale):
    def module(tree):
        made = SummedSoftmax(tree)
        made.scale.data.fill_(scale)
        return made

    return summed(module)


def like_darts(p, tree):
    return p * torch.tensor(tree.information)


def best_leaf(p, tree):
    leaves = torch.tensor(tree.leaves)
    return leaves[p[:, leaves].argmax(1)]


SUMMED = summed()
LIKE_DARTS = hierviz.Rule("like_darts", "Like DARTS", "p × I.", like_darts, gives="gains")
BEST_LEAF = hierviz.Rule("best_leaf", "Best leaf", "The likeliest leaf.", best_leaf)
