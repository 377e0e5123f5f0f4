"""Learners, folds and scores that every system shares."""
