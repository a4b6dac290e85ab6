"""What a release stored, returned and named, and the means to hold later commits to that.

The files in `released/` are made by running the release: see `__main__.py`. Nothing here imports the collection.
"""
