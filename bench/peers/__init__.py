"""The Python contenders, one a module, each run as a worker process."""
