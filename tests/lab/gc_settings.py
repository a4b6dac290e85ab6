"""Imported by the lab's Python services before their own code."""

import gc

gc.set_threshold(50_000, 20, 100)
