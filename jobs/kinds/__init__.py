"""What each kind of job, pod and schedule says about itself. Pure: dicts in, typed values out."""
