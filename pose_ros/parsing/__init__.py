"""From confidence maps and part affinity fields to skeletons."""
