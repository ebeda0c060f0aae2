"""Survey files as tools save them. Cohorts, batches and training all read them this way."""
