"""COCO, MPII and fall metrics."""
