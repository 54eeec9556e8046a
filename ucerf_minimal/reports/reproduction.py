"""The former home of `paper.reproduction.reported`."""

from ..paper.reproduction import reported

__all__ = ["reported"]
