"""What `runyard doctor` examines. It changes nothing."""
