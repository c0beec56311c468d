"""A checkpointer for LangGraph, kept in threadle."""

from ._saver import ThreadleSaver

__all__ = ["ThreadleSaver"]
