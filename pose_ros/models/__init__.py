"""The model catalogue, the networks and the readers for their files."""
