# @package _global_
world:
  family: sequence
model: [human, ngram]
ngram_order: 3
dataset_size: 100
epsilon: [0, 0.02, 0.1, 0.2]
n: [4, 32, 256]
trials: 1000
