"""The fixtures that `e2e/` and `real/` share."""

pytest_plugins = ["databases", "browser"]
