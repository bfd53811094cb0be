"""
A second reader of sample files, which follows doc/format.md and shares no code with the first. It
takes only undamaged files.
"""

import ctypes
import struct
from collections import Counter, defaultdict, namedtuple

ZSTD = ctypes.CDLL("libzstd.so.1")
XXHASH = ctypes.CDLL("libxxhash.so.0")
XXHASH.XXH64.restype = ctypes.c_uint64
XXHASH.XXH64.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
ZSTD.ZSTD_decompress.argtypes = 2 * [ctypes.c_char_p, ctypes.c_size_t]

HEADER, FACTS, IMAGES, PROCESSES, THREADS, FUNCTIONS, FRAMES, STACKS, COVERAGE, ROWS = range(1, 11)
VITALS, LOG = 14, 15

Image = namedtuple("Image", "path kind identity start end segments")
Function = namedtuple("Function", "image start size name unnamed file line")
Frame = namedtuple("Frame", "function offset")
Row = namedtuple("Row", "time thread cpu kind cut stack count weight wait")
Wait = namedtuple("Wait", "more_slots longest_ms waker waker_stack")


class Column:
    def __init__(self, data):
        self.data, self.at = data, 0

    def bytes(self, size):
        self.at += size
        return self.data[self.at - size : self.at]

    def byte(self):
        return self.bytes(1)[0]

    def number(self):
        byte = self.byte()
        return byte if byte < 128 else byte - 128 + (self.number() << 7)

    def number_or(self, fallback):
        return self.number() if self.at < len(self.data) else fallback

    def numbers(self, count):
        return [self.number() for _ in range(count)]

    def signed(self):
        number = self.number()
        return (number >> 1) ^ -(number & 1)

    def text(self):
        return self.bytes(self.data.index(0, self.at) + 1 - self.at)[:-1].decode(errors="replace")


def chunks(data):
    """Each chunk's type and columns."""
    magic, version, salt = struct.unpack_from("<8sII", data)
    assert magic == b"\x89TALLY\r\n" and version in (1, 2)
    file = Column(data[16:])
    while head := file.bytes(16):
        marker, kind, flags, size, body_sum, head_sum = struct.unpack("<2sBBIII", head)
        body = Column(file.bytes(size))
        sums = [XXHASH.XXH64(part, len(part), salt) % 2**32 for part in (body.data, head[:12])]
        assert (marker, sums) == (b"\xc7\x1a", [body_sum, head_sum])
        body.bytes(16 if flags & 2 else 0)
        sizes = body.numbers(body.number())
        packed, unpacked = body.bytes(size), ctypes.create_string_buffer(sum(sizes))
        assert ZSTD.ZSTD_decompress(unpacked, sum(sizes), packed, len(packed)) == sum(sizes)
        content = Column(unpacked.raw)
        yield kind, [Column(content.bytes(size)) for size in sizes + [0] * 16]


class SampleFile:
    def __init__(self, path):
        self.images, self.processes, self.threads = [None], [None], [None]
        self.functions, self.frames, self.callers, self.stacks = [None], [None], [()], [()]
        self.frames_of, self.callees_of = defaultdict(list), defaultdict(list)
        self.facts, self.rows, self.lost, self.gaps = {}, [], Counter(), []
        self.subjects, self.readings, self.entries = [None], [], []
        readers = {
            HEADER: self._header,
            FACTS: lambda c: self.facts.update([(c[0].text(), c[0].text())]),
            IMAGES: self._images,
            PROCESSES: self._processes,
            THREADS: self._threads,
            FUNCTIONS: self._functions,
            FRAMES: self._frames,
            STACKS: self._stacks,
            COVERAGE: self._coverage,
            ROWS: self._rows,
            VITALS: self._vitals,
            LOG: self._entry,
        }
        for kind, columns in chunks(path.read_bytes()):
            while kind in readers and columns[0].at < len(columns[0].data):
                readers[kind](columns)

    @staticmethod
    def _count(heads, table):
        assert heads.number() == len(table)
        return heads.number()

    def _header(self, c):
        self.uuid = c[0].bytes(16)
        self.run, self.sequence, self.resolution = c[0].numbers(3)
        self.host = [c[0].text() for _ in range(5)][0]
        self.counters = [
            ([c[0].text() for _ in range(3)] + c[0].numbers(6))[0]
            for _ in range(c[0].numbers(3)[2])
        ]

    def _images(self, c):
        for _ in range(self._count(c[0], self.images)):
            kind, _, size = c[1].numbers(3)
            identity = c[1].bytes(size)
            *_, start, end, count = c[1].numbers(7)
            segments = [c[1].numbers(3) for _ in range(count)]
            self.images.append(Image(c[2].text(), kind, identity, start, end, segments))

    def _processes(self, c):
        count, pid = self._count(c[0], self.processes), 0
        c[0].numbers(2)
        for _ in range(count):
            pid += c[1].signed()
            self.processes.append((pid % 2**32, c[4].text(), c[4].text()))

    def _threads(self, c):
        process = tid = 0
        for _ in range(self._count(c[0], self.threads)):
            process, tid = process + c[1].signed(), tid + c[1].signed()
            self.threads.append((process, tid, c[2].text(), c[2].text()))

    def _functions(self, c):
        image = end = 0
        for _ in range(self._count(c[0], self.functions)):
            if c[1].number() & 1:
                image, end = c[1].number(), 0
            start, size = (end + c[2].signed()) % 2**64, c[3].number()
            unnamed, has_source = divmod(c[5].number_or(0), 2)
            source = (c[6].text(), c[7].number()) if has_source else ("", 0)
            self.functions.append(Function(image, start, size, c[4].text(), unnamed, *source))
            end = start + size

    def _frames(self, c):
        count, late, function = self._count(c[0], self.frames), c[0].number(), 0
        for _ in range(count):
            kind = c[1].number()
            function += kind >> 1
            self.frames_of[function, not kind & 1].append(len(self.frames))
            self.frames.append(Frame(function, self.functions[function].start + c[2].number()))
        for _ in range(late):
            frame, function = c[3].numbers(2)
            self.frames[frame] = self.frames[frame]._replace(function=function)

    def _stacks(self, c):
        count, stack = self._count(c[0], self.stacks), ()
        assert c[0].number() == len(self.callers)
        for _ in range(count):
            climb, step = c[1].byte(), 0
            stack = stack[:-climb] if climb else self.callers[c[2].byte() + (c[3].number() << 8)]
            while not step & 1:
                step = c[4].byte()
                callees = self.callees_of[stack[-1] if stack else 0]
                if step & 8:
                    callees.append(c[7].number())
                function = callees[-1 if step & 8 else c[6].number() if step & 4 else 0]
                rank = c[5].number() if step >> 4 == 15 else step >> 4
                stack += (self.frames_of[function, bool(step & 2)][rank],)
                (self.stacks if step & 1 else self.callers).append(stack)

    def _coverage(self, c):
        _, wall, intervals, losses = c[0].numbers(4)
        c[0].numbers(2 * intervals)
        for _ in range(losses):
            _, _, reason, count, _ = c[0].numbers(5)
            self.lost[reason] += count
        for _ in range(c[1].number_or(0)):
            self.gaps.append((wall + c[1].signed(), *c[1].numbers(2), c[1].text()))

    def _rows(self, c):
        end, next_new = len(self.rows) + c[0].number(), c[0].number()
        slot = thread = unit = 0
        while len(self.rows) < end:
            slot, thread = slot + c[1].number(), thread + c[2].signed()
            group = slot * self.resolution, thread, c[3].number() - 1, c[4].number()
            group += (c[10].number_or(1) if group[3] & 1 else 0,)
            (old, new), stack = c[5].numbers(2), 0
            for index in range(old + new):
                if index < old:
                    stack += c[6].byte() + (c[7].number() << 8)
                else:
                    stack, next_new = next_new, next_new + 1
                count, wait = c[8].number(), None
                if group[3] >> 2 & 15 and c[15].data:
                    weight, wait = c[9].number() * 10 ** c[15].number(), self._wait(c)
                else:
                    surprise = c[9].signed()
                    weight = (count * unit + surprise) % 2**64
                    if surprise:
                        unit = weight // count if count else 0
                self.rows.append(Row(*group, stack, count, weight, wait))

    def _wait(self, c):
        more_slots, longest, waker = (c[column].number() for column in (11, 12, 13))
        return Wait(more_slots, longest, waker, c[14].number() if waker else 0)

    def _vitals(self, c):
        for _ in range(self._count(c[0], self.subjects)):
            self.subjects.append((c[1].text(), c[1].text()))
        subject = end = 0
        for _ in range(c[0].number()):
            subject, end = subject + c[2].signed(), end + c[3].signed()
            start, known = end - c[4].number(), c[5].number()
            values = [c[6 + sign].number() if known >> sign & 1 else None for sign in range(7)]
            self.readings.append((self.subjects[subject][0], start, end, values))

    def _entry(self, c):
        numbers = *c[0].numbers(3), *c[1].numbers(5)
        parties = [(c[1].number(), c[2].text(), c[2].text(), c[2].text()) for _ in range(2)]
        self.entries.append((*numbers, *parties))

    def names(self, stack):
        """From the outermost frame to the leaf."""
        return [self.functions[self.frames[frame].function].name for frame in self.stacks[stack]]
