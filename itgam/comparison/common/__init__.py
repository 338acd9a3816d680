"""The models and numerical routines that several rivals use."""
