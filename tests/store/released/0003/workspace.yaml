datastores:
  log: sqlite:///log.db
memory_limit: 1GB
