"""Benchmarks, and the generated scenes and live rigs that they share with the tests."""

import sys

from benchmarks.common import REFERENCES

sys.path.append(str(REFERENCES))  # Last, so that its OpenCV 4 does not replace the installed one.
