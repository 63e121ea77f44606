"""Lessons with exercises that check the learner's work."""

from workbench.course.course import Course

__all__ = ["Course"]
