"""Patients followed over repeated forms: who responded, who remitted, and who needs attention."""
