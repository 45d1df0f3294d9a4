# @package _global_
n: [10, 30, 100, 300, 1000]
dataset_size: [100, 1000, 10000, 100000]
d: [4, 16, 64]
delta: [0.01, 0.1]
