"""Where did the GPU-hours and the waiting go?"""
