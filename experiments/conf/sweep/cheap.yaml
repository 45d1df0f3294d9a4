# @package _global_
world:
  family: sequence
model: human
decoder: [mbr, halving, pruned, low_rank, fewer_samples, fewer_references]
budget: [0.0625, 0.25]
n: 64
trials: 1000
