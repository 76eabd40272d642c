"""The paper's parser, written plainly and slowly, with no code of the product's."""

import math

import numpy as np


def peaks(grid, threshold=0.1):
    found = []
    for y, x in np.argwhere(grid > threshold):
        top, left = max(y - 1, 0), max(x - 1, 0)
        window = grid[top : y + 2, left : x + 2]
        if np.unravel_index(window.argmax(), window.shape) == (y - top, x - left):
            found.append((summit(grid[y], x), summit(grid[:, x], y), min(grid[y, x], 1)))
    return sorted(found, key=lambda peak: -peak[2])


def summit(line, at):
    near = np.arange(3) + min(max(at - 1, 0), len(line) - 3)
    a, b, _ = np.polyfit(near, np.log(np.maximum(line[near].astype(float), 1e-4)), 2)
    return float(np.clip(-b / (2 * a), at - 0.5, at + 0.5)) if a <= -0.5e-4 else float(at)


def bilinear(field, x, y):
    height, width = field.shape[1:]
    x, y = min(max(x, 0), width - 1), min(max(y, 0), height - 1)
    rows, columns = (range(math.floor(v), math.ceil(v) + 1) for v in (y, x))
    return sum(field[:, r, c] * (1 - abs(y - r)) * (1 - abs(x - c)) for r in rows for c in columns)


def integral(field, start, end):
    step = np.subtract(end[:2], start[:2])
    if np.hypot(*step) < 1e-3:
        return 0
    along = [
        bilinear(field, *(start[:2] + u * step)) @ step / np.hypot(*step)
        for u in np.linspace(0, 1, 10)
    ]
    return np.mean(along) if sum(value >= 0.05 for value in along) >= 8 else 0


def parse(maps, fields, skeleton):
    """Each person as {part: (x, y, score)}, in pixels."""
    found = [peaks(grid) for grid in maps[: len(skeleton.parts)]]
    people = [{part: index} for part, listed in enumerate(found) for index in range(len(listed))]
    for limb in sorted(skeleton.limbs, key=lambda limb: limb in skeleton.redundant):
        parent, child = limb
        field = fields.reshape(-1, 2, *fields.shape[1:])[skeleton.limbs.index(limb)]
        pairs = [
            (-integral(field, start, end), a, b)
            for a, start in enumerate(found[parent])
            for b, end in enumerate(found[child])
        ]
        links = {}
        for cost, a, b in sorted(pairs):
            if cost < 0 and a not in links and b not in links.values():
                links[a] = b
        for a, b in sorted(links.items()):
            first = next(person for person in people if person.get(parent) == a)
            second = next(person for person in people if person.get(child) == b)
            if not first.keys() & second.keys():
                people.remove(second)
                first.update(second)
    return [
        {
            part: np.array(found[part][index]) * (8, 8, 1) + (3.5, 3.5, 0)
            for part, index in person.items()
        }
        for person in people
        if len(person) >= 3
    ]
