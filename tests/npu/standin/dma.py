"""Interprets an instruction stream as the shim's DMA engines would. It knows no shapes."""

from collections import defaultdict, deque

import numpy as np
from numpy.lib.stride_tricks import as_strided


class Stalled(Exception):
    """The hardware would wait for ever."""


class Pipes(defaultdict):
    """Elements on their way, by channel. What a run leaves in them is still there for the next."""

    def __init__(self):
        super().__init__(lambda: np.zeros(0, np.uint16))

    def put(self, channel, elements):
        self[channel] = np.concatenate([self[channel], elements.ravel()]) if len(self[channel]) else elements.ravel()

    def take(self, channel, count):
        if len(self[channel]) < count:
            raise Stalled
        taken, self[channel] = self[channel][:count], self[channel][count:]
        return taken


class Array:
    def __init__(self, cores):
        self.cores = cores
        self.inputs, self.outputs = Pipes(), Pipes()

    def execute(self, words, memories):
        assert words[:2] == [0x06040100, 0x108] and words[3] == 4 * len(words)
        self.memories, self.descriptors, self.reporting = memories, {}, set()
        self.rounds = defaultdict(deque)  # by column: [its output, the descriptors that are busy until that ends]
        position = 4
        for _ in range(words[2]):
            handler, size = {
                0: (self.write, 6),
                1: (self.describe, 12),
                3: (self.masked_write, 7),
                0x80: (self.wait, 4),
                0x81: (self.patch, 12),
            }[words[position]]
            handler(*words[position + 1 : position + size])
            position += size
        assert position == len(words) and not any(self.rounds.values()), "an output was not waited for"
        self.cores.finish()

    def write(self, zero, address, high, value, size):
        assert (zero, high, size) == (0, 0, 24)
        column, row, offset = address >> 25, address >> 20 & 31, address & 0xFFFFF
        if row:
            self.cores.memory[column, row, offset] = value
            return
        channel, is_input = {0x1D204: (0, False), 0x1D214: (0, True), 0x1D21C: (1, True)}[offset]
        number = value & 15
        assert value == number | (not is_input) << 31
        elements = self.elements(*self.descriptors[column, number])
        if is_input:
            self.inputs.put((column, channel), elements.copy())
        else:
            assert column in self.reporting
            self.rounds[column].append([elements])
            assert len(self.rounds[column]) <= 4, "the channel's queue overflows"
        self.rounds[column][-1].append(number)

    def describe(self, zero, address, size, *fields):
        column, number = address >> 25, ((address & 0x1FFFFFF) - 0x1D000) / 32
        assert (zero, size) == (0, 48) and number in range(16)
        assert not any(number in busy for _, *busy in self.rounds[column]), "a descriptor in use was overwritten"
        self.descriptors[column, number] = [fields]

    def patch(self, size, *fields):
        *zeros, address, high, buffer, unused, offset, more = fields
        assert size == 48 and not any((*zeros, high, unused, more)) and offset % 4 == 0
        self.descriptors[address >> 25, ((address & 0x1FFFFFF) - 0x1D004) / 32] += [buffer, offset // 2]

    def masked_write(self, zero, address, high, value, mask, size):
        assert (zero, address & 0x1FFFFFF, high, value, mask, size) == (0, 0x1D200, 0, 0xF00, 0x1F00, 28)
        self.reporting.add(address >> 25)

    def wait(self, size, place, what):
        assert (size, place & 0xFFFF, what) == (16, 0, 0x10100)
        if not self.rounds[column := place >> 16]:
            raise Stalled
        target = self.rounds[column].popleft()[0]
        while len(self.outputs[column]) < target.size:
            self.cores.compute(self.inputs, self.outputs)
        target[...] = self.outputs.take(column, target.size).reshape(target.shape)

    def elements(self, fields, buffer, offset):
        length, address, packet, inner, middle, outer, iteration, valid = fields
        assert (address, packet, iteration, valid) == (0, 0, 0, 0x02000000)
        assert (inner & 0xC00FFFFF, middle >> 30, outer >> 20) == (0, 3, 0x20)
        shape, strides = [2 * length], [1]
        if run := 2 * (inner >> 20):
            steps = middle >> 20 & 1023
            assert 2 * length % (run * steps) == 0
            shape = [2 * length // (run * steps), steps, run]
            strides = [2 * ((outer & 0xFFFFF) + 1), 2 * ((middle & 0xFFFFF) + 1), 1]
        memory = self.memories[buffer][offset:]
        assert sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True)) < len(memory)
        return as_strided(memory, shape, [2 * stride for stride in strides])
