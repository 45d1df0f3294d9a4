# @package _global_
world:
  family: sequence
model: ngram
ngram_order: [1, 3]
dataset_size: [30, 300, 3000]
decoder: [mbr, beam]
n: 128
trials: 1000
