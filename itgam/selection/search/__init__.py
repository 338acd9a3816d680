"""The two searches, which propose subsets. Every verdict on them is the scorer's."""
