"""Stable ids and smoothing over time."""
