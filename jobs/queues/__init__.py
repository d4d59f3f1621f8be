"""What each queueing system says about its queues and the jobs in them. Pure, like `kinds`."""
