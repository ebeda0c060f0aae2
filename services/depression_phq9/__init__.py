"""The PHQ-9: scoring, estimates for incomplete forms, and cohort statistics."""
