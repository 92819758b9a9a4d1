"""The state behind the API: contexts, memory, queues, events, programs and the cache."""
