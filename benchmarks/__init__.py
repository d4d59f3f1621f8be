"""Times Runyard against a real control plane. docs/performance.md holds the method and the figures."""
