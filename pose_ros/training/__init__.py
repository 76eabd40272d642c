"""Datasets, loss, the training loop and quantisation."""
