"""Whether the truth has several axes, each element of which is a row."""

from enum import IntEnum


class Mask(IntEnum):
    NONE = 0
    PLAIN = MATRIX = INDICATORS = 1  # saved states hold any of these names

    @classmethod
    def of(cls, shape: tuple[int, ...]) -> "Mask":
        return cls.NONE if shape[1:] in ((), (1,)) else cls.PLAIN

    def join(self, other: "Mask") -> "Mask":
        return max(self, other)
