# @package _global_
dataset_size: [1, 10, 100, 1000, 10000, 100000, 1000000]
delta: [0.01, 0.1]
