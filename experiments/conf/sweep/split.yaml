# @package _global_
world:
  family: sequence
model: human
num_candidates: [4, 16, 64, 256]
n: [4, 16, 64, 256]
trials: 1000
