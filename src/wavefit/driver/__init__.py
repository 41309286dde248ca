"""The one way to a compile, for commands, the Python API and builds: inputs, configuration, cache and faults."""
