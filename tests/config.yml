---
# For ansible-test. All code runs inside the controller.
modules:
  python_requires: ">=3.10"
