"""OpenPose's three networks as Caffe files with random weights, described apart from ours."""

import numpy as np


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, payload):
    return varint(number << 3 | 2) + varint(len(payload)) + payload


class Net:
    def __init__(self):
        self.text = 'input: "image" input_dim: 1 input_dim: 3 input_dim: 16 input_dim: 16\n'
        self.binary, self.channels = [], {"image": 3}
        self.chance = np.random.default_rng(0)

    def layer(self, name, kind, bottoms, top, channels, options="", blobs=()):
        inputs = " ".join(f'bottom: "{bottom}"' for bottom in bottoms)
        self.text += f'layer {{ name: "{name}" type: "{kind}" {inputs} top: "{top}" {options} }}\n'
        stored = [
            field(
                7,
                field(5, b.astype("<f4").tobytes())
                + field(7, field(1, b"".join(map(varint, b.shape)))),
            )
            for b in blobs
        ]
        self.binary.append(
            field(100, b"".join([field(1, name.encode()), field(2, kind.encode()), *stored]))
        )
        self.channels[top] = channels
        return top

    def conv(self, name, bottom, outputs, size, activation="ReLU"):
        shape = (outputs, self.channels[bottom], size, size)
        weight = self.chance.standard_normal(shape, "f4") * np.sqrt(1.8 / np.prod(shape[1:]))
        options = (
            f"convolution_param {{ num_output: {outputs} pad: {size // 2} kernel_size: {size} }}"
        )
        self.layer(
            name,
            "Convolution",
            [bottom],
            name,
            outputs,
            options,
            [weight, self.chance.normal(0, 0.05, outputs)],
        )
        if activation:
            slopes = [self.chance.uniform(0, 0.4, outputs)] if activation == "PReLU" else []
            self.layer(
                name.replace("conv", activation.lower()),
                activation,
                [name],
                name,
                outputs,
                "",
                slopes,
            )
        return name

    def concat(self, name, *bottoms):
        return self.layer(
            name, "Concat", bottoms, name, sum(self.channels[bottom] for bottom in bottoms)
        )

    def vgg(self, late):
        x = "image"
        for block, widths in enumerate([[64] * 2, [128] * 2, [256] * 4], 1):
            for index, width in enumerate(widths, 1):
                x = self.conv(f"conv{block}_{index}", x, width, 3)
            pooling = "pooling_param { pool: MAX kernel_size: 2 stride: 2 }"
            x = self.layer(
                f"pool{block}_stage1", "Pooling", [x], f"pool{block}", widths[0], pooling
            )
        x = self.conv("conv4_1", x, 512, 3)
        for name, width in (("conv4_2", 512), ("conv4_3_CPM", 256), ("conv4_4_CPM", 128)):
            x = self.conv(name, x, width, 3, late)
        return x


def two_branches(maps, fields):
    net = Net()
    features = joined = net.vgg("ReLU")
    for stage in range(1, 7):
        ends = []
        for side, outputs in (("L1", fields), ("L2", maps)):
            x = joined
            layers = [(128, 3)] * 3 + [(512, 1)] if stage == 1 else [(128, 7)] * 5 + [(128, 1)]
            for index, (width, size) in enumerate([*layers, (outputs, 1)], 1):
                name = (
                    f"conv5_{index}_CPM_{side}"
                    if stage == 1
                    else f"Mconv{index}_stage{stage}_{side}"
                )
                x = net.conv(name, x, width, size, "ReLU" if index <= len(layers) else None)
            ends.append(x)
        joined = net.concat(
            f"concat_stage{stage + 1}", *([*ends, features] if stage < 6 else ends[::-1])
        )
    return net


def body25():
    net = Net()
    features = net.vgg("PReLU")

    def stage(x, number, side, outputs):
        for block in range(1, 6):
            taps = [
                x := net.conv(
                    f"Mconv{block}_stage{number}_{side}_{i}", x, 128 if number else 96, 3, "PReLU"
                )
                for i in range(3)
            ]
            x = net.concat(f"Mconv{block}_stage{number}_{side}_concat", *taps)
        x = net.conv(f"Mconv6_stage{number}_{side}", x, 512 if number else 256, 1, "PReLU")
        return net.conv(f"Mconv7_stage{number}_{side}", x, outputs, 1, None)

    fields = stage(features, 0, "L2", 52)
    for number in (1, 2, 3):
        fields = stage(net.concat(f"concat_stage{number}_L2", features, fields), number, "L2", 52)
    maps = stage(net.concat("concat_stage0_L1", features, fields), 0, "L1", 26)
    maps = stage(net.concat("concat_stage1_L1", features, maps, fields), 1, "L1", 26)
    net.concat("net_output", maps, fields)
    return net


NETS = {
    "paper": lambda: two_branches(19, 38),
    "mpii": lambda: two_branches(16, 28),
    "body25": body25,
}
