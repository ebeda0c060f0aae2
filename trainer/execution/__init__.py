"""Where a job's tasks run: in child processes, here or on Celery workers."""
