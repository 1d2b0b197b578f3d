"""What a translator does to a job, apart from how it is shown."""
