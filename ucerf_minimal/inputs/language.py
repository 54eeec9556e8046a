from dataclasses import dataclass

from .vocabulary import GENDER, bare


@dataclass(frozen=True)
class Language:
    groups = GENDER
    bare = staticmethod(bare)


ENGLISH = Language()
