"""The shim's entry in agent clients' config files: writing it, and checking it."""
